//! What is broken or ambiguous gets an error with its place, cause and remedy.

use core_data::{Reader, Training, limits};

use crate::{file, read, read_with};

#[track_caller]
fn assert_fault(file: impl AsRef<[u8]>, place: &str, words: &str) {
    let error = read_with(&Reader::new(), file).map(|table| table.schema()).unwrap_err();
    assert!(error.starts_with(&format!("t.csv{place}: ")) && error.contains(words), "{error}");
}

#[test]
fn bad_cells_are_named() {
    assert_fault("a,b\n1,2\n\n3,oops\n5,6\n", ", line 4, column `b`", "`oops` is not a number");
    assert_fault("a,b\n\"x\r\ny\",2\r\nz,inf\n", ", line 4, column `b`", "infinite");
    assert_fault("a,b\n1,2\n3,1e999\n", ", line 3, column `b`", "infinite");
    assert_fault("a;b\n1,5;2\n2,5;2\n3.5;4\n", ", line 4, column `a`", "another decimal mark");
    assert_fault("a;b\n1,234;2\n", ", line 2, column `a`", ".decimal(");
    assert_fault("a;b\n1.234;2\n", ", line 2, column `a`", ".decimal(");
    for (dates, place, words) in [
        ("a,b\n01/02/2024,2\n", "line 2, column `a`", ".dates("),
        ("a,b\n31/01/2024,2\n30/01/2024,2\n01/31/2024,2\n", "line 4, column `a`", "not a date"),
    ] {
        let fault = crate::read_with(&core_data::Reader::new().include(["a"]), dates).unwrap_err();
        assert!(fault.contains(place) && fault.contains(words), "{fault}");
    }
    assert_fault("a,b\n1.2M,2\n50K,3\n175K,3\n", ", line 3, column `a`", "another unit");
    assert_fault("a,b\n5%,2\n6%,3\n7%,3\n8,3\n", ", line 5, column `a`", "the unit `%`");
    assert_fault(b"a,b\nx,2\nZo\xeb,3\n", ", line 3", ".encoding(");
    assert_fault(b"a\0,\0b\0\n\0", ", line 1", "utf-16le");
}

#[test]
fn an_encoding_that_is_wrong_or_unknown_is_named() {
    let error =
        |encoding| read_with(&Reader::new().encoding(encoding), b"a,b\nx,1\n\xff,2\n").unwrap_err();
    assert!(error("euc-kr").starts_with("t.csv, line 3: these bytes are not in the encoding"));
    assert!(error("cp949").contains("`euc-kr` (also for `cp949`)"));
}

#[test]
fn bad_rows_are_named() {
    assert_fault("a,b,c\n1,2,3\n4,5\n6,7,8\n", ", line 3", "2 cells, but the header has 3");
    assert_fault("a,b\n1,2\n3,4,5\n6,7\n", ", line 3", "3 cells, but the header has 2");
    assert_fault("a,b\n1,2,3\n4,5,6\n", ", line 2", "3 cells, but the header has 2");
    assert_fault("a,b\nx,1\ny,2\nTotal,9\n", ", line 4", "totals");
    assert_fault("a,b\nx,1\ny,2\nz\n", ", line 4", ".pad_rows(");
    assert_fault("a,b\n09:00,1\n10:00,2\n2024-01-31 11:0\n", ", line 4", "has 1 cell");
    assert_fault("400,410\n1,2\n3,4\n", ", line 1", ".header(None)");
    assert_fault("a,b\nx,1\n\"y,2\nz,3\n", ", line 3", "quote");
    assert_fault("a,b\nx,1\n\"y,2\n\"z\",3\n", ", line 3", "quote");
    for nothing in ["", "\n", "a,b\n", "a,b\n,\n"] {
        assert_fault(nothing, "", "no rows");
    }
}

#[test]
fn bad_arff_is_named() {
    let arff = |rest: &str| format!("@relation r\n@attribute a {{x,y}}\n{rest}");
    assert_fault(arff("@data\nx\nz\n"), ", line 5, column `a`", "not among the labels");
    assert_fault(arff("@attribute b relational\n"), ", line 3", "relational");
}

#[test]
fn a_cut_gzip_file_is_an_error() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, file("a", 5000, |row| row.to_string()).as_bytes())
        .unwrap();
    let bytes = gzip.finish().unwrap();
    assert!(read_with(&Reader::new(), &bytes[..bytes.len() / 2]).is_err());
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless = Reader::new().read_from("t.csv", std::io::repeat(b'x')).unwrap_err();
    assert!(endless.to_string().contains("no row ends within"));
    let names: Vec<String> = (0..=limits::COLUMNS).map(|at| format!("c{at}")).collect();
    let wide = file(&names.join(","), 1, |_| "1,".repeat(limits::COLUMNS) + "1");
    assert!(read_with(&Reader::new(), wide).unwrap_err().contains("too many columns"));
}

#[test]
fn a_fit_names_the_line_of_a_class_that_means_a_gap() {
    let error = Training::classes(&read("a,y\n1,yes\n\n2,NA\n"), "y").unwrap_err().to_string();
    assert!(error.starts_with("t.csv, line 4, column `y`") && error.contains(".missing(\"NA\")"));
}
