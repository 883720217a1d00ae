//! Compares the default with the paper's method on a drifting stream, and prints the rules.

use stream_dt::{Error, Evaluation, Model, Online, Sdt, Stream, Table, generate};

fn evaluate(model: &mut impl Online, table: &Table) -> Result<Evaluation, Error> {
    let mut evaluation = Evaluation::new();
    model.evaluate(table, &mut evaluation)?;
    Ok(evaluation)
}

fn main() -> Result<(), Error> {
    let table = generate::agrawal(40_000, 0);
    let mut sdt = Sdt::new("class").start(&table.schema())?;
    let mut model = Stream::new("class").max_rules(12).start(&table.schema())?;
    println!("SDT:     {}", evaluate(&mut sdt, &table)?);
    println!("Default: {}", evaluate(&mut model, &table)?);
    println!("\n{model}\n\nThe last row: {}", model.explain(&table, table.row_count() - 1)?);
    Ok(())
}
