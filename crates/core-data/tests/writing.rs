//! Writing tables.

use core_data::{Column, Table, Writer};

use crate::read;

fn table() -> Table {
    Table::new([
        Column::numbers("size", [2.0, 0.1, f64::NAN]),
        Column::categories("=note", ["a;=1", "say \"hi\"", ""]),
        Column::booleans("sold", [Some(true), None, Some(false)]),
        Column::dates("day", [19_723.0, 19_723.5, f64::NAN]),
    ])
    .unwrap()
}

#[test]
fn csv_has_one_header_and_reads_back() {
    let (table, mut bytes) = (table(), Vec::new());
    let mut writer = Writer::csv(&mut bytes);
    writer.write(&table.slice(0..1).unwrap()).unwrap();
    let wider = table.with(Column::numbers("late", [1.0; 3])).unwrap();
    writer.write(&wider.slice(1..3).unwrap()).unwrap();
    let expected = "size,'=note,sold,day\n2,\"a;=1\",true,2024-01-01\n\
                    0.1,\"say \"\"hi\"\"\",,2024-01-01 12:00:00\n,,false,\n";
    assert_eq!(String::from_utf8_lossy(&bytes), expected);
    assert_eq!(read(bytes), table);
}

#[test]
fn a_tab_is_quoted_so_that_it_starts_no_cell() {
    let mut bytes = Vec::new();
    let table = Table::new([Column::categories("note", ["a\t=1"])]).unwrap();
    Writer::csv(&mut bytes).write(&table).unwrap();
    assert_eq!(bytes, b"note\n\"a\t=1\"\n");
}

#[test]
fn json_lines_keep_each_type() {
    let mut bytes = Vec::new();
    Writer::json_lines(&mut bytes).write(&table().take_rows(&[0, 2]).unwrap()).unwrap();
    let expected = "{\"size\":2,\"=note\":\"a;=1\",\"sold\":true,\"day\":\"2024-01-01\"}\n\
                    {\"size\":null,\"=note\":null,\"sold\":false,\"day\":null}\n";
    assert_eq!(String::from_utf8_lossy(&bytes), expected);
}
