//! What every target does first.

/// Keeps all work on the fuzzer's own thread, and lets a decoder's panic become an error, as it
/// does for users.
pub(crate) fn start() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !core_data::internal::is_decoding() {
            abort(panic);
        }
    }));
}
