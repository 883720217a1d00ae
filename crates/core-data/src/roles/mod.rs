//! What each column is for. It is decided on the cells and names alone, so that a file, a frame and
//! a struct of the same cells give the same model.
//!
//! `signs` has the rules that tell keys and groups, `copies` finds rows that are copies of others,
//! `dependence` turns all that into folds, and `leaks` looks for a column that gives the target away.

mod copies;
mod dependence;
pub(crate) mod leaks;
mod signs;

pub use dependence::Dependence;
pub(crate) use signs::{may_be_ranks, screen};

use crate::text::quoted;
use crate::{Column, Error, LeftOut, Message, Note, Remedy, Table};

/// The rows of a stream that settle its columns' roles.
pub const SETTLING_ROWS: usize = 1000;
/// A group's own effect can be learned from about this many rows. Smaller groups are no input.
const MIN_ROWS_PER_GROUP: usize = 20;

/// Whether learners read a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    /// An input by the user's word.
    Included,
    LeftOut(LeftOut),
}

impl Role {
    pub(crate) fn left_out(self) -> Option<LeftOut> {
        if let Self::LeftOut(reason) = self { Some(reason) } else { None }
    }
}

/// The columns that say which row is which. They stay with the rows when columns are dropped.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roles {
    key: Choice,
    group: Choice,
    time: Choice,
}

#[derive(Clone, Debug, Default)]
enum Choice {
    /// For screening to decide.
    #[default]
    Open,
    Settled(Option<Column>),
}

impl Choice {
    fn column(&self) -> Option<&Column> {
        if let Self::Settled(column) = self { column.as_ref() } else { None }
    }

    /// A target has no other role.
    fn settle<'a>(&mut self, target: Option<&str>, find: impl FnOnce() -> Option<&'a Column>) {
        let chosen = if let Self::Settled(column) = self { column.take() } else { find().cloned() };
        *self = Self::Settled(chosen.filter(|column| Some(column.name()) != target));
    }
}

impl Roles {
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let take = |choice: &Choice| match choice {
            Choice::Open => Choice::Open,
            Choice::Settled(column) => Choice::Settled(column.as_ref().map(|all| all.take(rows))),
        };
        Self { key: take(&self.key), group: take(&self.group), time: take(&self.time) }
    }
}

impl Table {
    /// The table with every role decided that the user has not given. Every fit does this. Rows
    /// taken from the result keep its roles.
    #[must_use]
    pub fn screened(&self) -> Self {
        self.screened_for(None)
    }

    /// The same, where the column of exactly this name is the target.
    #[doc(hidden)]
    #[must_use]
    pub fn screened_for(&self, target: Option<&str>) -> Self {
        let mut table = self.clone();
        let Self { columns, roles, .. } = &mut table;
        for column in columns.iter_mut() {
            let is_target = Some(column.name()) == target;
            column.role = Some(match column.role {
                _ if is_target => Role::Included,
                Some(role) => role,
                None => screen(column),
            });
        }
        let others = || {
            let is_wanted = |column: &&Column| column.role != Some(Role::LeftOut(LeftOut::Ignored));
            columns.iter().filter(is_wanted).filter(|column| Some(column.name()) != target)
        };
        roles.key.settle(target, || signs::key(others()));
        roles.time.settle(target, || signs::time(others()));
        let is_group_open = matches!(roles.group, Choice::Open);
        roles.group.settle(target, || signs::group(others()));
        for column in columns.iter_mut() {
            if is_group_open && roles.group.column().is_some_and(|own| own.name() == column.name())
            {
                *column = as_group(column);
                roles.group = Choice::Settled(Some(column.clone()));
            } else if column.role == Some(Role::Input) && signs::holds_codes(column) {
                *column = column.to_categories().marked_as(column);
            }
        }
        // With nothing else to learn from, the user must mean these.
        let is_input =
            |column: &Column| column.left_out().is_none() && Some(column.name()) != target;
        if !columns.iter().any(is_input) {
            let ranks = columns.iter_mut().filter(|column| may_be_ranks(column));
            ranks.for_each(|column| column.role = Some(Role::Input));
        }
        table
    }

    /// The table with columns that are learned from even if they look like keys, groups or dates.
    pub fn include(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut table = self.clone();
        for name in names {
            table.columns[self.position(name.as_ref())?].role = Some(Role::Included);
        }
        Ok(table)
    }

    /// The table with the column that names each row. It is no input.
    pub fn with_key(&self, name: &str) -> Result<Self, Error> {
        let mut table = self.clone();
        table.roles.key = Choice::Settled(Some(table.set_aside(name, LeftOut::Key)?));
        Ok(table)
    }

    /// The table with the column whose equal values mark rows that belong together, such as one
    /// patient's visits; or with no such column.
    pub fn with_group<'a>(&self, name: impl Into<Option<&'a str>>) -> Result<Self, Error> {
        let (mut table, at) = (self.clone(), name.into().map(|name| self.position(name)));
        table.roles.group = Choice::Settled(at.transpose()?.map(|at| {
            table.columns[at] = as_group(&self.columns[at]);
            table.columns[at].clone()
        }));
        Ok(table)
    }

    /// The table with the column of dates or numbers that puts its rows in order of time; or with
    /// no such column. It is no input.
    pub fn with_time<'a>(&self, name: impl Into<Option<&'a str>>) -> Result<Self, Error> {
        let mut table = self.clone();
        let time = name.into().map(|name| table.set_aside(name, LeftOut::Time)).transpose()?;
        if let Some(text) = time.as_ref().filter(|time| time.as_numbers().is_none()) {
            let problem =
                Message::from("a time must hold dates or numbers; if these are dates, pass ");
            return Err(self.place().column(text.name()).error(problem + Remedy::option("dates")));
        }
        table.roles.time = Choice::Settled(time);
        Ok(table)
    }

    /// Leaves a column out of learning, unless the user included it.
    fn set_aside(&mut self, name: &str, reason: LeftOut) -> Result<Column, Error> {
        let at = self.position(name)?;
        let column = &mut self.columns[at];
        column.role =
            column.role.filter(|&role| role == Role::Included).or(Some(Role::LeftOut(reason)));
        Ok(column.clone())
    }

    /// The column that names each row, once it is given or [found](Self::screened).
    pub fn key(&self) -> Option<&Column> {
        self.roles.key.column()
    }

    /// The column that marks groups of rows, once it is given or [found](Self::screened).
    pub fn group(&self) -> Option<&Column> {
        self.roles.group.column()
    }

    /// The column of each row's time, once it is given or [found](Self::screened).
    pub fn time(&self) -> Option<&Column> {
        self.roles.time.column()
    }

    /// What a [screened](Self::screened) table's group and time mean for validation.
    pub fn role_notes(&self) -> Vec<Note> {
        let undoable = |column: &Column, meaning: &str, option: &str| {
            let taken = Message::from(format!("column {} {meaning} (", quoted(column.name())));
            Note::remark(taken + Remedy::choice(option, "none") + " undoes that)")
        };
        let unread = self.columns.iter().find(|column| {
            column.role == Some(Role::LeftOut(LeftOut::Date)) && column.as_numbers().is_none()
        });
        let unread = unread.filter(|_| self.time().is_none()).map(|column| {
            let name = quoted(column.name());
            let doubt = format!(
                "the dates in column {name} are unclear, so nothing is tested on later rows; "
            );
            Note::remark(Message::from(doubt) + Remedy::option("dates") + " gives their order")
        });
        let group = "marks groups of rows, which are held out whole in validation and tuning";
        let time = "is the time, so validation and calibration also test on later rows";
        let group = self.group().map(|column| undoable(column, group, "group"));
        let time = self.time().map(|column| undoable(column, time, "time"));
        [group, time, unread].into_iter().flatten().collect()
    }
}

/// A column of groups is never a quantity.
fn as_group(column: &Column) -> Column {
    let mut group = column.to_categories();
    let are_large = group.row_count() >= MIN_ROWS_PER_GROUP * group.labels().len();
    group.role = Some(match column.role {
        Some(given @ (Role::Included | Role::LeftOut(LeftOut::Ignored))) => given,
        _ if are_large => Role::Input,
        _ => Role::LeftOut(LeftOut::Group),
    });
    group
}
