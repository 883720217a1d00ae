//! From text to rows of cells.
//!
//! `blocks` cuts the text into blocks, and `splitter` or `words` each block into `records`. The
//! first block shows the `layout`: by its `separator` and `header`, or by what `arff` declares.
//! `screening` then takes out the records that are not data.

mod arff;
pub(super) mod blocks;
pub(super) mod header;
pub(super) mod layout;
pub(super) mod records;
pub(super) mod screening;
mod separator;
mod splitter;
mod words;
