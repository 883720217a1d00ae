//! Any text is a network or an error, and a network can be used, written and read again.

#![no_main]

mod start;

use glassbox_models::Model;
use glassbox_models::bn_em_hs::BayesNetModel;

libfuzzer_sys::fuzz_target!(init: start::start(), |text: &str| {
    let Ok(model) = BayesNetModel::from_bif("fuzzed", text) else { return };
    let _ = model.query(model.schema().fields()[0].name(), &model.schema().row());
    let _ = model.sample(2, 0).map(|rows| model.predict(&rows));
    if let Ok(written) = model.to_bif() {
        let again = BayesNetModel::from_bif("written", &written).unwrap();
        assert_eq!(again.edges().len(), model.edges().len());
    }
});
