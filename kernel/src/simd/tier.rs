//! Choosing an instruction set at run time.

use std::{cell::Cell, env, fmt, sync::LazyLock};

use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// An instruction set that this CPU has. Every tier gives the same answers.
///
/// ```
/// use striate_kernel::Tier;
///
/// for tier in Tier::available() {
///     assert_eq!(tier.enter(Tier::current), tier);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tier(pub(crate) Backend);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

static DEFAULT: LazyLock<Tier> = LazyLock::new(|| {
    let forced = env::var("STRIATE_SIMD").unwrap_or_default();
    let named = Tier::available().find(|tier| tier.name().eq_ignore_ascii_case(&forced));
    named.or(Tier::available().last()).expect("the portable tier runs anywhere")
});

thread_local! {
    static CURRENT: Cell<Tier> = Cell::new(*DEFAULT);
}

impl Tier {
    /// The tiers that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let backends = [
            Some(Backend::Portable(Portable)),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Backend::Avx2),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Backend::Avx512),
        ];
        backends.into_iter().flatten().map(Self)
    }

    /// The tier of this thread: the one entered, else the one that `STRIATE_SIMD` names, else the fastest.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Runs `body` with this as the thread's tier.
    pub fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        struct Restore(Tier);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let _restore = Restore(CURRENT.replace(self));
        body()
    }

    /// `portable`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_) => "avx512",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Compiles the body once per tier and runs it on the current one, with `$simd` bound to its [`Simd`](super::Simd).
///
/// With `move`, what it captures stays in registers. A borrowed variable is loaded again after every store.
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => { $crate::simd::dispatch!([] $simd, $body) };
    (move |$simd:ident| $body:expr) => { $crate::simd::dispatch!([move] $simd, $body) };
    ([$($move:tt)?] $simd:ident, $body:expr) => {{
        #[allow(unused_imports, reason = "the caller may have the trait already")]
        use $crate::simd::{Backend, Simd};
        match $crate::simd::Tier::current().0 {
            Backend::Portable($simd) => $simd.compile(#[inline(always)] $($move)? || $body),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2($simd) => $simd.compile(#[inline(always)] $($move)? || $body),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512($simd) => $simd.compile(#[inline(always)] $($move)? || $body),
        }
    }};
}
pub(crate) use dispatch;

/// Compiles a plain loop once per tier, and runs it on the current one.
///
/// Only what is inlined gets the tier's instructions, so mark the closure `#[inline(always)]`.
///
/// ```
/// let values = [1, 2, 3];
/// let sum: i32 = striate_kernel::vectorize(#[inline(always)] || values.iter().sum());
/// assert_eq!(sum, 6);
/// ```
#[inline]
pub fn vectorize<R>(body: impl FnOnce() -> R) -> R {
    dispatch!(|simd| body())
}
