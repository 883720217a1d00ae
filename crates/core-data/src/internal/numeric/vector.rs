//! Choosing the vector instructions at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The widest vector instructions that this processor has. Setting `GLASSBOX_VECTORS` to `avx2` or
/// `baseline` narrows them, so that tests can show that the width changes no result.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| match std::env::var("GLASSBOX_VECTORS").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => Level::new().as_avx2().map_or_else(Level::new, Level::Avx2),
            _ => Level::new(),
        });
    *LEVEL
}

/// Compiles an expression once per instruction set, and runs the widest.
///
/// Write `vectorised!(kernel(rows))` for plain loops, or `vectorised!(simd => kernel(simd, rows))`
/// for `fearless_simd`'s vector types. Only code inlined into the expression is widened: mark every
/// helper `#[inline(always)]`, and dispatch inside a rayon closure, not around it. A closure that is
/// called from several places may not be inlined. Keep a running extreme with `min` or `max`: an `if`
/// becomes a masked store, which is slow on some processors.
#[doc(hidden)]
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {
        $crate::internal::numeric::fearless_simd::dispatch!($crate::internal::numeric::level(), $simd => $body)
    };
    ($body:expr) => {
        $crate::vectorised!(_simd => $body)
    };
}
