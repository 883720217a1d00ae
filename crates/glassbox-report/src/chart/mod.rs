//! The x-y chart: what it holds. `draw` makes the picture, `grades` colours values, and `thin` keeps it small.

mod draw;
mod grades;
mod thin;

pub use self::grades::Shading;
use self::grades::{Grade, grades};
use crate::Figure;
use crate::text::{exact, strings};

type Point = (f64, f64);
type Triple = (f64, f64, f64);

/// Layers of data on two named axes.
///
/// Layers that share a name share a colour and a legend entry; those with an empty name stay out
/// of the legend. Colours go to names in the order of their first use.
#[derive(Clone, Debug)]
#[must_use]
pub struct Chart {
    title: String,
    x: AxisOptions,
    y: AxisOptions,
    /// The length of a unit of x over that of a unit of y, if it is fixed.
    aspect: Option<f64>,
    layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
struct AxisOptions {
    name: String,
    logarithmic: bool,
    range: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
struct Layer {
    name: String,
    marks: Marks,
    /// In place of the name's own.
    colour: Option<String>,
}

#[derive(Clone, Debug)]
enum Marks {
    Line(Vec<Point>),
    Points(Vec<Point>),
    /// The centres of squares, and their side.
    Cells(Vec<Point>, f64),
    Outline(Vec<Point>),
    Band(Vec<Triple>),
    ErrorBars(Vec<Triple>),
    Histogram(Vec<Triple>),
    Horizontal(f64),
    Vertical(f64),
    Diagonal,
    Label(Point),
}

impl Chart {
    /// An empty chart. The axes' names should give their units.
    pub fn new(title: impl Into<String>, x: impl Into<String>, y: impl Into<String>) -> Self {
        let axis = |name| AxisOptions { name, logarithmic: false, range: None };
        let (x, y) = (axis(x.into()), axis(y.into()));
        Self { title: title.into(), x, y, aspect: None, layers: Vec::new() }
    }

    /// Adds a line through `(x, y)` points, in their order. A short line marks its points.
    pub fn line(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.layer(name, Marks::Line(points.into_iter().collect()))
    }

    /// Adds a scatter of `(x, y)` points.
    pub fn points(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.layer(name, Marks::Points(points.into_iter().collect()))
    }

    /// Adds a scatter of `(x, y, value)` points, coloured by value.
    pub fn shaded_points(self, points: impl IntoIterator<Item = Triple>, shading: Shading) -> Self {
        self.graded(grades(&Vec::from_iter(points), shading), Marks::Points)
    }

    /// Adds squares of this side about `(x, y)` points. All are drawn.
    pub fn cells(
        self,
        name: impl Into<String>,
        centres: impl IntoIterator<Item = Point>,
        side: f64,
    ) -> Self {
        self.layer(name, Marks::Cells(centres.into_iter().collect(), side))
    }

    /// Adds squares of this side about `(x, y, value)` points, coloured by value. All are drawn, so
    /// they should be no more than some thousands.
    pub fn shaded_cells(
        self,
        centres: impl IntoIterator<Item = Triple>,
        side: f64,
        shading: Shading,
    ) -> Self {
        let grades = grades(&Vec::from_iter(centres), shading);
        self.graded(grades, |centres| Marks::Cells(centres, side))
    }

    fn graded(mut self, grades: Vec<Grade>, marks: impl Fn(Vec<Point>) -> Marks) -> Self {
        let layer = |Grade { name, colour, points }| Layer {
            name,
            marks: marks(points),
            colour: Some(colour),
        };
        self.layers.extend(grades.into_iter().map(layer));
        self
    }

    /// Adds a dark line on top of the data, such as a boundary on a map. It is cut off at the
    /// edges of the other layers, and closes only if its last point repeats its first.
    pub fn outline(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.layer(name, Marks::Outline(points.into_iter().collect()))
    }

    /// Adds a shaded band through `(x, low, high)` spans, which come in order of x.
    pub fn band(self, name: impl Into<String>, spans: impl IntoIterator<Item = Triple>) -> Self {
        self.layer(name, Marks::Band(spans.into_iter().collect()))
    }

    /// Adds an error bar for each `(x, low, high)`.
    pub fn error_bars(
        self,
        name: impl Into<String>,
        spans: impl IntoIterator<Item = Triple>,
    ) -> Self {
        self.layer(name, Marks::ErrorBars(spans.into_iter().collect()))
    }

    /// Adds a bar standing on zero for each `(left, right, height)`.
    pub fn histogram(
        self,
        name: impl Into<String>,
        bins: impl IntoIterator<Item = Triple>,
    ) -> Self {
        self.layer(name, Marks::Histogram(bins.into_iter().collect()))
    }

    /// Adds a dashed reference line at height `y`.
    pub fn horizontal(self, name: impl Into<String>, y: f64) -> Self {
        self.layer(name, Marks::Horizontal(y))
    }

    /// Adds a dashed reference line at `x`.
    pub fn vertical(self, name: impl Into<String>, x: f64) -> Self {
        self.layer(name, Marks::Vertical(x))
    }

    /// Adds the dashed reference line y = x.
    pub fn diagonal(self, name: impl Into<String>) -> Self {
        self.layer(name, Marks::Diagonal)
    }

    /// Writes a short text centred on a point, such as the number of an outline.
    pub fn label(self, text: impl Into<String>, at: Point) -> Self {
        self.layer(text, Marks::Label(at))
    }

    /// Makes the x axis logarithmic, which leaves out values that are not positive.
    pub fn log_x(mut self) -> Self {
        self.x.logarithmic = true;
        self
    }

    /// Makes the y axis logarithmic, which leaves out values that are not positive.
    pub fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }

    /// Shows this range of x, whatever the data covers.
    pub fn x_range(mut self, low: f64, high: f64) -> Self {
        self.x.range = Some([low, high]);
        self
    }

    /// Shows this range of y, whatever the data covers.
    pub fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y.range = Some([low, high]);
        self
    }

    /// Draws a unit of x this many times as long as a unit of y, as a map needs: 1 for metres, and
    /// the cosine of the latitude for degrees.
    pub fn aspect(mut self, ratio: f64) -> Self {
        self.aspect = Some(ratio).filter(|ratio| (0.01..=100.0).contains(ratio));
        self
    }

    fn layer(mut self, name: impl Into<String>, marks: Marks) -> Self {
        self.layers.push(Layer { name: name.into(), marks, colour: None });
        self
    }
}

impl Marks {
    /// Calls `visit` with `[x, y, low, high]` for each mark; NaN stands where it has no such part.
    fn for_each(&self, mut visit: impl FnMut([f64; 4])) {
        const NONE: f64 = f64::NAN;
        match self {
            Self::Line(points)
            | Self::Points(points)
            | Self::Outline(points)
            | Self::Cells(points, _) => {
                points.iter().for_each(|&(x, y)| visit([x, y, NONE, NONE]));
            }
            Self::Band(spans) | Self::ErrorBars(spans) => {
                spans.iter().for_each(|&(x, low, high)| visit([x, NONE, low, high]));
            }
            Self::Histogram(bins) => {
                bins.iter()
                    .for_each(|&(left, right, y)| visit([left.midpoint(right), y, left, right]));
            }
            &Self::Horizontal(y) => visit([NONE, y, NONE, NONE]),
            &Self::Vertical(x) => visit([x, NONE, NONE, NONE]),
            &Self::Label((x, y)) => visit([x, y, NONE, NONE]),
            Self::Diagonal => {}
        }
    }
}

impl Figure for Chart {
    fn title(&self) -> &str {
        &self.title
    }

    fn svg(&self) -> String {
        draw::draw(self)
    }

    /// `low` and `high` are the ends of a band, an error bar or a histogram's bin.
    fn records(&self) -> Vec<Vec<String>> {
        let mut records = vec![strings(["series", &self.x.name, &self.y.name, "low", "high"])];
        for Layer { name, marks, .. } in &self.layers {
            marks.for_each(|mark| {
                records.push([name.clone()].into_iter().chain(mark.map(exact)).collect());
            });
        }
        records
    }
}
