//! A self-contained HTML page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Figure;
use crate::text::strings;

/// A page built from the top down. Figures that follow one another stand side by side.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    /// A page that holds only its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), body: String::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { h2 { (text.as_ref()) } })
    }

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { h3 { (text.as_ref()) } })
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { p { (text.as_ref()) } })
    }

    /// Adds text that keeps its lines and spaces, such as a printed model.
    pub fn preformatted(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { pre { (text.as_ref()) } })
    }

    /// Adds a table with all the given rows. Columns of numbers are aligned to the right.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>,
    ) -> &mut Self {
        let header = strings(header);
        let rows: Vec<_> = rows.into_iter().map(strings).collect();
        let is_number =
            |cell: &String| cell.is_empty() || cell.trim_end_matches('%').parse::<f64>().is_ok();
        let numeric: Vec<_> = (0..header.len())
            .map(|column| rows.iter().filter_map(|row| row.get(column)).all(is_number))
            .collect();
        let class = |column: usize| (numeric.get(column) == Some(&true)).then_some("number");
        self.push(html! {
            div.table {
                table {
                    tr { @for (column, name) in header.iter().enumerate() { th class=[class(column)] { (name) } } }
                    @for row in &rows {
                        tr { @for (column, cell) in row.iter().enumerate() { td class=[class(column)] { (cell) } } }
                    }
                }
            }
        })
    }

    /// Adds a figure. One that is wider than the page scrolls.
    pub fn figure(&mut self, figure: &(impl Figure + ?Sized)) -> &mut Self {
        self.push(html! { figure { (PreEscaped(figure.svg())) } })
    }

    /// The whole page as one HTML document.
    pub fn html(&self) -> String {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body { h1 { (self.title) } (PreEscaped(&self.body)) }
            }
        }
        .into_string()
    }

    fn push(&mut self, block: Markup) -> &mut Self {
        self.body.push_str(&block.0);
        self
    }
}
