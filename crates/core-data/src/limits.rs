//! The sizes past which input is refused. Each learner states its own further limits.

/// Columns in a table.
pub const COLUMNS: usize = 20_000;
/// Cells in a table that is read whole.
pub const CELLS: usize = 200_000_000;
/// Lines, blank ones included, in a file that is read whole.
pub const LINES: usize = 100_000_000;
/// Bytes in one record of a file.
pub const RECORD_BYTES: usize = 4 << 20;
/// Bytes, once decompressed, in a file that is read whole.
pub const FILE_BYTES: usize = u32::MAX as usize;
/// Bytes, once decompressed, in a workbook.
pub const WORKBOOK_BYTES: usize = 1 << 29;
/// Bytes that the distinct text of a table that is read whole takes in memory.
pub const TEXT_BYTES: usize = 1 << 30;
/// Categories in a column that is learned from.
pub const CATEGORIES: usize = 100_000;
/// Classes in a target.
pub const CLASSES: usize = 1_000;
