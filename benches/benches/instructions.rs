//! The instructions and estimated cycles of each operator and its twin, under callgrind.

#![expect(missing_docs, reason = "iai-callgrind's macros make public items")]

use iai_callgrind::{LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main};
use striate_benches::{Case, cases, with_cases};

/// Each function returns its case, so that dropping the inputs is not counted.
macro_rules! benchmarks {
    ($($name:ident),+) => {
        #[library_benchmark]
        $(#[bench::$name(cases::$name())])+
        fn kernel(mut case: Case) -> Case {
            (case.kernel)();
            case
        }

        #[library_benchmark]
        $(#[bench::$name(cases::$name())])+
        fn twin(mut case: Case) -> Case {
            (case.twin)();
            case
        }
    };
}

with_cases!(benchmarks);
library_benchmark_group!(name = operators; benchmarks = kernel, twin);
main!(
    config = LibraryBenchmarkConfig::default().pass_through_env("STRIATE_SIMD");
    library_benchmark_groups = operators
);
