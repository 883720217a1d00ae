//! What a paper's experiments found.

use std::fmt;

use glassbox_report::Figure;

use crate::timing::duration;

/// The tables, claims, notes and figures of one paper.
///
/// Every number in a table and every verdict is checked against the baselines, under the titles
/// and labels that lead to it. Timings are only shown.
///
/// ```
/// use glassbox_report::Chart;
/// use xtask::reproduce::{Cell, Findings, Spread, Verdict};
///
/// let accuracy = [0.86, 0.88, 0.87]; // one for each seed
/// let mut findings = Findings::new("Clustered case retrieval", "Authors (year), title, journal.");
/// findings.note("The paper does not give its folds; ours are stratified.");
/// findings.table("Table 3", ["Method", "Paper", "Accuracy", "Time"]).row(
///     "CBR",
///     [Cell::text("0.870"), Cell::spread(accuracy, 3), Cell::timing(0.002)],
/// );
/// findings.claim(
///     "CBR is over 85% accurate",
///     "its accuracy is above 0.85",
///     format!("accuracy {:.3}", Spread::of(accuracy)),
///     Verdict::over_seeds(accuracy.map(|value| value > 0.85)),
/// );
/// findings.figure(Chart::new("Fig 3: accuracy", "Clusters", "Accuracy").line("Ours", [(1.0, 0.87)]));
/// ```
pub struct Findings {
    pub(super) title: String,
    pub(super) citation: String,
    pub(super) notes: Vec<String>,
    pub(super) tables: Vec<ResultTable>,
    pub(super) claims: Vec<Claim>,
    pub(super) figures: Vec<Plot>,
}

/// A figure, and its place on the page.
pub(super) struct Plot {
    pub(super) figure: Box<dyn Figure + Send>,
    /// How many tables came before it. It stands beside the last of them.
    pub(super) tables_before: usize,
    pub(super) is_headline: bool,
}

impl Findings {
    /// No findings yet, on the paper that `citation` names.
    pub fn new(title: impl Into<String>, citation: impl Into<String>) -> Self {
        let (title, citation) = (title.into(), citation.into());
        Self { title, citation, notes: vec![], tables: vec![], claims: vec![], figures: vec![] }
    }

    /// Says how the experiment was run, or what had to be reconstructed.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.notes.push(text.into());
        self
    }

    /// Starts a table. The first name in `header` is that of the rows' labels.
    pub fn table(
        &mut self,
        title: impl Into<String>,
        header: impl IntoIterator<Item: ToString>,
    ) -> &mut ResultTable {
        let header = header.into_iter().map(|name| name.to_string()).collect();
        self.tables.push_mut(ResultTable { title: title.into(), header, rows: Vec::new() })
    }

    /// Records a claim of the paper, the rule that judges it, our numbers, and what the rule gave.
    pub fn claim(
        &mut self,
        statement: impl Into<String>,
        rule: impl Into<String>,
        evidence: impl Into<String>,
        verdict: Verdict,
    ) -> &mut Claim {
        let (statement, rule, evidence) = (statement.into(), rule.into(), evidence.into());
        self.claims.push_mut(Claim { statement, rule, evidence, verdict, headline: None })
    }

    /// Adds a figure beside the latest table. Its numbers are not checked: put those that matter in
    /// a table too.
    pub fn figure(&mut self, figure: impl Figure + Send + 'static) -> &mut Self {
        let tables_before = self.tables.len();
        self.figures.push(Plot { figure: Box::new(figure), tables_before, is_headline: false });
        self
    }

    /// Also shows the latest figure at the top of the page.
    pub fn headline_figure(&mut self) -> &mut Self {
        self.figures.last_mut().into_iter().for_each(|plot| plot.is_headline = true);
        self
    }
}

/// Something that a paper says, and whether our numbers bear it out.
#[derive(Debug)]
pub struct Claim {
    pub(super) statement: String,
    pub(super) rule: String,
    pub(super) evidence: String,
    pub(super) verdict: Verdict,
    pub(super) headline: Option<Headline>,
}

/// A main claim, for someone who has not read the paper.
#[derive(Debug)]
pub(super) struct Headline {
    pub(super) words: String,
    pub(super) paper: String,
    pub(super) ours: String,
}

impl Claim {
    /// Puts the claim in the table that opens the page: in plain `words`, with the paper's figure and ours.
    pub fn headline(&mut self, words: &str, paper: &str, ours: String) {
        self.headline = Some(Headline { words: words.into(), paper: paper.into(), ours });
    }
}

/// Whether a claim was reproduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Our numbers bear it out.
    Holds,
    /// They lean its way, but by less than the paper says or not reliably.
    Weak,
    /// They do not bear it out.
    NotReproduced,
}

impl Verdict {
    /// The rule of [`Verdict::over_seeds`], in words.
    pub const SEEDS_RULE: &str = "Unless its rule says otherwise, a claim holds if the rule is met in at least 80% of the seeds, and is weak if in at least 50%.";

    /// The verdict of a rule with a strict condition and a lenient one.
    pub fn of(holds: bool, holds_weakly: bool) -> Self {
        match (holds, holds_weakly) {
            (true, _) => Self::Holds,
            (false, true) => Self::Weak,
            (false, false) => Self::NotReproduced,
        }
    }

    /// The verdict on a claim that was true or false in each seed, by [`Verdict::SEEDS_RULE`].
    pub fn over_seeds(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let share = Spread::of(outcomes.into_iter().map(f64::from)).mean;
        Self::of(share >= 0.8, share >= 0.5)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::Weak => "weak",
            Self::NotReproduced => "not reproduced",
        })
    }
}

/// A table of the paper's figures beside ours.
#[derive(Debug)]
pub struct ResultTable {
    pub(super) title: String,
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<(String, Vec<Cell>)>,
}

impl ResultTable {
    /// Adds a row, whose label must differ from the other rows'.
    ///
    /// # Panics
    /// If the label and the cells do not fill the header.
    #[track_caller]
    pub fn row(
        &mut self,
        label: impl ToString,
        cells: impl IntoIterator<Item = Cell>,
    ) -> &mut Self {
        let cells: Vec<_> = cells.into_iter().collect();
        assert_eq!(1 + cells.len(), self.header.len(), "a row does not fit `{}`", self.title);
        self.rows.push((label.to_string(), cells));
        self
    }
}

/// One entry of a [`ResultTable`].
#[derive(Clone, Debug)]
pub struct Cell(pub(super) Content);

#[derive(Clone, Debug)]
pub(super) enum Content {
    Text(String),
    Number { value: f64, decimals: usize },
    Spread { spread: Spread, decimals: usize },
    Timing { seconds: f64 },
}

impl Cell {
    /// Words, or a figure quoted from the paper.
    pub fn text(text: impl ToString) -> Self {
        Self(Content::Text(text.to_string()))
    }

    /// One result of ours. It is checked in full, however few decimals are shown.
    pub fn number(value: f64, decimals: usize) -> Self {
        Self(Content::Number { value, decimals })
    }

    /// A result of ours in each seed, shown and checked as its mean and range.
    pub fn spread(values: impl IntoIterator<Item = f64>, decimals: usize) -> Self {
        Self(Content::Spread { spread: Spread::of(values), decimals })
    }

    /// A measured time: shown, but neither checked nor put in the docs.
    pub fn timing(seconds: f64) -> Self {
        Self(Content::Timing { seconds })
    }

    pub(super) fn is_timing(&self) -> bool {
        matches!(self.0, Content::Timing { .. })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Content::Text(text) => f.write_str(text),
            Content::Number { value, decimals } => write!(f, "{value:.decimals$}"),
            Content::Spread { spread, decimals } => write!(f, "{spread:.decimals$}"),
            Content::Timing { seconds } => f.write_str(&duration(*seconds)),
        }
    }
}

/// The mean and range of a result over seeds. `{:.2}` prints it as `0.86 (0.85 to 0.87)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean; NaN if there were no values.
    pub mean: f64,
    /// The least value.
    pub least: f64,
    /// The greatest value.
    pub greatest: f64,
}

impl Spread {
    /// Summarises one value for each seed.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        Self {
            mean: values.iter().sum::<f64>() / values.len() as f64,
            least: values.iter().copied().fold(f64::NAN, f64::min),
            greatest: values.iter().copied().fold(f64::NAN, f64::max),
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(3);
        let [mean, least, greatest] =
            [self.mean, self.least, self.greatest].map(|value| format!("{value:.decimals$}"));
        if least == greatest {
            f.write_str(&mean)
        } else {
            write!(f, "{mean} ({least} to {greatest})")
        }
    }
}
