//! Learns a few rules from a generated survey, and scores them on parts of the map left out.

use spatial_dt::generate::{Layout, landslides};
use spatial_dt::metrics::Confusion;
use spatial_dt::{Coordinates, Error, Learner, Mode, Model, Spatial, blocked_folds};

fn main() -> Result<(), Error> {
    let (survey, place) = (landslides(Layout::Spread, 3000, 0), Coordinates::planar("x", "y"));
    let learner = Spatial::new("landslide", place.clone()).mode(Mode::Rules).leaves(8);
    println!("{}", learner.fit(&survey)?);

    let mut confusion = Confusion::default();
    for fold in blocked_folds(&survey, &place, 5)? {
        let (train, test) = (survey.take_rows(&fold.train)?, survey.take_rows(&fold.test)?);
        let actual = test.column("landslide")?.as_codes().unwrap_or_default();
        for (answer, &actual) in learner.fit(&train)?.predict(&test)?.iter().zip(actual) {
            confusion.add(actual, answer.class());
        }
    }
    println!("Accuracy in unseen blocks: {:.1}%", 100.0 * confusion.accuracy());
    Ok(())
}
