//! Random files. `PROPTEST_CASES` asks for a longer search.

use core_data::{Column, Reader, Table, text};
use proptest::prelude::*;

use crate::read_with;

const PIECES: &[&str] = &[
    ",",
    ",",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\"",
    "\"\"",
    "'",
    "\\",
    " ",
    "%",
    "a",
    "b",
    "é",
    "1",
    "0",
    "007",
    "2.5",
    "1,234",
    "-",
    "(",
    ")",
    "e9",
    "NA",
    "?",
    "\u{feff}",
    "\u{a0}",
    "３",
    "$",
    "kg",
    "#",
    "01/02/2024",
    "2024-01-31",
    "31 Jan ",
    "T12:00",
    "Total",
    "sep=;\n",
    "{",
    "}",
    "@relation r\n",
    "@attribute a ",
    "@attribute 'b' real\n",
    "{a,b}\n",
    "date\n",
    "@data\n",
    "{0 1}",
    "09:30",
    "Source: ",
    "9007199254740993",
];

proptest! {
    #[test]
    fn no_text_panics_and_chunks_agree_with_the_whole(
        start in prop::sample::select(vec!["", "a,b\n", "a;b\n1;2\n", "@relation r\n", "@relation r\n@attribute a string\n@data\n"]),
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30),
    ) {
        let file = start.to_owned() + &pieces.concat();
        let whole = read_with(&Reader::new(), &file);
        for reader in [Reader::new().lenient(), Reader::new().every_row(true).keep_all()] {
            prop_assert!(read_with(&reader, &file).is_ok() || whole.is_err());
        }
        let chunks = Reader::new().chunks_from("t.csv", std::io::Cursor::new(file));
        let rows = chunks.and_then(|chunks| chunks.map(|chunk| Ok(chunk?.row_count())).sum::<Result<usize, _>>());
        prop_assert_eq!(rows.ok(), whole.ok().map(|table| table.row_count()));
    }

    #[test]
    fn what_is_written_reads_back(rows in prop::collection::vec((any::<f64>(), "[=@']?w[a-c,;\"\n é]{0,6}z"), 1..20)) {
        let line = |(number, label): &(f64, String)| format!("{number:e},\"{}\"\n", text::guarded(label).replace('"', "\"\""));
        let file = "number,label\n".to_owned() + &rows.iter().map(line).collect::<String>();
        let expected = Table::new([
            Column::numbers("number", rows.iter().map(|row| row.0)),
            Column::categories("label", rows.iter().map(|row| &row.1)),
        ]);
        prop_assert_eq!(read_with(&Reader::new(), file), Ok(expected.unwrap()));
    }
}
