//! A self-contained HTML page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Figure;
use crate::text::strings;

/// A page built from the top down. Figures and tables that follow one another stand side by side,
/// where there is room.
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
        self.push(html! { h2 id=(anchor(text.as_ref())) { (text.as_ref()) } })
    }

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { h3 { (text.as_ref()) } })
    }

    /// Adds a paragraph. What stands between backticks is set as a name.
    pub fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { (paragraph(text.as_ref())) })
    }

    /// Adds a box of named findings, each of one or more lines. Those without any are left out.
    pub fn findings<'a>(
        &mut self,
        findings: impl IntoIterator<Item = (&'a str, Vec<String>)>,
    ) -> &mut Self {
        self.push(html! {
            dl {
                @for (name, lines) in findings.into_iter().filter(|(_, lines)| !lines.is_empty()) {
                    dt { (name) }
                    dd { @for line in lines { (paragraph(&line)) } }
                }
            }
        })
    }

    /// Adds text that keeps its lines and spaces, such as a printed model. Long lines wrap.
    pub fn preformatted(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { pre { @for line in text.as_ref().lines() { span { (line) "\n" } } } })
    }

    /// Adds a table with all the given rows. Columns of numbers are aligned to the right.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>,
    ) -> &mut Self {
        self.titled_table("", header, rows)
    }

    /// The same, under a title.
    pub fn titled_table(
        &mut self,
        title: impl AsRef<str>,
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>,
    ) -> &mut Self {
        let rows: Vec<_> = rows.into_iter().map(strings).collect();
        self.push(table(title.as_ref(), &strings(header), &rows, false))
    }

    /// Adds a table in which the first cell of each row links to the section with that heading.
    pub fn contents(
        &mut self,
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>,
    ) -> &mut Self {
        let rows: Vec<_> = rows.into_iter().map(strings).collect();
        self.push(table("", &strings(header), &rows, true))
    }

    /// Adds all of another page but its title.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.push(PreEscaped(other.body))
    }

    /// Adds a figure. One that is wider than the page scrolls.
    pub fn figure(&mut self, figure: &(impl Figure + ?Sized)) -> &mut Self {
        self.push(html! { figure { (PreEscaped(figure.svg())) } })
    }

    /// The same, under a caption.
    pub fn captioned_figure(
        &mut self,
        caption: &str,
        figure: &(impl Figure + ?Sized),
    ) -> &mut Self {
        self.push(html! { figure { figcaption { (caption) } (PreEscaped(figure.svg())) } })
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

fn paragraph(text: &str) -> Markup {
    let parts: Vec<&str> = if text.matches('`').count().is_multiple_of(2) {
        text.split('`').collect()
    } else {
        vec![text]
    };
    html! { p { @for (at, part) in parts.iter().enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } } }
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "-")
}

fn table(title: &str, header: &[String], rows: &[Vec<String>], has_links: bool) -> Markup {
    let is_number = |cell: &String| {
        cell.is_empty() || cell.trim_matches(['%', '<', '>']).parse::<f64>().is_ok()
    };
    let numeric: Vec<_> = (0..header.len())
        .map(|column| rows.iter().filter_map(|row| row.get(column)).all(is_number))
        .collect();
    let class = |column: usize| (numeric.get(column) == Some(&true)).then_some("number");
    html! {
        div.table {
            @if !title.is_empty() { h4 { (title) } }
            table {
                tr { @for (column, name) in header.iter().enumerate() { th class=[class(column)] { (name) } } }
                @for row in rows {
                    tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td class=[class(column)] {
                                @if has_links && column == 0 { a href={ "#" (anchor(cell)) } { (cell) } } @else { (cell) }
                            }
                        }
                    }
                }
            }
        }
    }
}
