//! The instructions of each contender on a whole batch, under callgrind.

#![expect(missing_docs, reason = "iai-callgrind's macros make public items")]

use iai_callgrind::{LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main};
use striate_expression_benches::{CONTENDERS, Case, EXPRESSIONS, Run};

fn ready(expression: &str, nulls: bool, contender: &str) -> Run {
    let expression = EXPRESSIONS.iter().position(|known| known.name == expression).expect("a known expression");
    let mut runs = CONTENDERS.into_iter().zip(Case { expression, nulls, percent: 100 }.contenders());
    runs.find_map(|(name, run)| (name == contender).then_some(run)).expect("a known contender")
}

/// Each function returns its run, so that dropping the inputs is not counted.
macro_rules! benchmarks {
    ($($contender:ident),+) => {
        $(benchmarks!($contender: q1 q1_nulls, q6 q6_nulls, checked checked_nulls, circle circle_nulls, case case_nulls, within within_nulls);)+
        library_benchmark_group!(name = expressions; benchmarks = $($contender),+);
    };
    ($contender:ident: $($name:ident $with_nulls:ident),+) => {
        #[library_benchmark]
        $(
            #[bench::$name(ready(stringify!($name), false, stringify!($contender)))]
            #[bench::$with_nulls(ready(stringify!($name), true, stringify!($contender)))]
        )+
        fn $contender(mut run: Run) -> Run {
            run();
            run
        }
    };
}

benchmarks!(fused, ad_hoc, arrow_filter_last, interpreter);
main!(
    config = LibraryBenchmarkConfig::default().pass_through_envs(["STRIATE_SIMD", "VALUES"]);
    library_benchmark_groups = expressions
);
