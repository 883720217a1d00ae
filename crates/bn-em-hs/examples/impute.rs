//! Learns a network, hides some cells, and fills them in again.

use bn_em_hs::{BayesNet, Column, Error, Learner, scenario};

fn main() -> Result<(), Error> {
    let source = scenario::after();
    let model = BayesNet::new().fit(&source.sample(2000, 0)?)?;
    println!("{model}\n");

    let rows = source.sample(5, 1)?;
    let filled = model.impute(&rows.with(Column::numbers("C", [f64::NAN; 5]))?)?.table;
    for row in 0..rows.row_count() {
        let (actual, guess) = (rows.column("C")?.encoded(row), filled.column("C")?.encoded(row));
        println!("C was {actual:5.2}, and is filled in as {guess:5.2}");
    }
    Ok(())
}
