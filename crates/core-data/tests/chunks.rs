//! Reading in chunks.

use std::io::{Cursor, Write};

use core_data::{Reader, Table};

use crate::{file, read};

#[test]
fn chunks_hold_the_rows_of_the_whole_file() {
    let text = file("n,word", 90_000, |row| format!("{row}.5,\"é\n{}\"\r", "w".repeat(row % 11)));
    let (whole, mut start, mut count) = (read(&text), 0, 0);
    for chunk in Reader::new().chunks_from("t.csv", Cursor::new(text)).unwrap() {
        let chunk = chunk.unwrap();
        let rows: Vec<usize> = (start..start + chunk.row_count()).collect();
        assert!(chunk == whole.take_rows(&rows).unwrap());
        (start, count) = (start + rows.len(), count + 1);
    }
    assert!(start == 90_000 && count > 1);
}

#[test]
fn a_files_chunks_are_as_long_as_asked() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, file("a,b", 100_000, |row| format!("{},{:40}", row % 7, "x"))).unwrap();
    let chunks = Reader::new().chunk_rows(60_000).chunks(&path).unwrap();
    let lengths: Vec<usize> = chunks.map(|chunk| chunk.unwrap().row_count()).collect();
    assert!(matches!(lengths[..], [first, last] if first >= 60_000 && first + last == 100_000));
}

#[test]
fn good_rows_come_before_a_bad_one() {
    for bad in [&b"x,a"[..], b"1", b"1,\xff", b"1,\"a"] {
        let text = [b"n,word\n1,a\n2,b\n", bad, b"\n4,a\n"].concat();
        let chunks: Vec<_> =
            Reader::new().chunks_from("t.csv", Cursor::new(text)).unwrap().collect();
        assert!(
            matches!(&chunks[..], [Ok(good), Err(error)] if good.row_count() == 2 && error.to_string().contains("line 4")),
            "{chunks:?}"
        );
    }
}

#[test]
fn a_slow_pipe_hands_over_each_row_without_waiting_for_the_next() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"a,b\r\n1,x\r").unwrap();
    let mut chunks = Reader::new().chunks_from("pipe", reader).unwrap();
    let first_cell = |chunk: Table| chunk.columns()[0].as_numbers().unwrap().to_vec();
    assert_eq!(first_cell(chunks.next().unwrap().unwrap()), [1.0]);
    writer.write_all(b"\n2.5,y\r\nthr").unwrap();
    assert_eq!(first_cell(chunks.next().unwrap().unwrap()), [2.5]);
    writer.write_all(b"ee,y\r\n").unwrap();
    assert!(chunks.next().unwrap().unwrap_err().to_string().starts_with("pipe, line 4"));
    assert!(chunks.next().is_none());
}

#[test]
fn a_slow_pipe_never_takes_numbers_for_categories() {
    let chunks_after = |first: &str| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        write!(writer, "a,b\n{first},x\n").unwrap();
        let mut chunks = Reader::new().chunks_from("pipe", reader).unwrap();
        chunks.next().unwrap().unwrap();
        (0..50).for_each(|row| writeln!(writer, "${row},x").unwrap());
        drop(writer);
        chunks.collect::<Result<Vec<_>, _>>()
    };
    assert_eq!(chunks_after("$5").unwrap()[0].columns()[0].cell(0), 0.0.into());
    assert!(chunks_after("n.a.").unwrap_err().to_string().contains("most of it is numbers"));
}
