//! Any bytes are a table or an error, and chunks agree with the whole.

#![no_main]

mod start;

use std::io::Cursor;

use glassbox_models::Reader;

libfuzzer_sys::fuzz_target!(init: start::start(), |bytes: &[u8]| {
    let whole = Reader::new().read_from("fuzzed", bytes).map(|table| table.row_count());
    assert!(Reader::new().lenient().read_from("fuzzed", bytes).is_ok() || whole.is_err());
    let chunks = Reader::new().chunks_from("fuzzed", Cursor::new(bytes.to_vec()));
    let rows = chunks.and_then(|chunks| chunks.map(|chunk| Ok(chunk?.row_count())).sum());
    assert_eq!(rows.ok(), whole.ok());
});
