//! striate's C interface. `include/striate.h` is generated from this file.

#![allow(unsafe_code, reason = "this is the C boundary")]

mod guard;

use std::{
    ffi::{CStr, c_char},
    slice,
};

use arrow_array::{
    RecordBatchReader,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
};
use striate::{
    Catalog, MemoryLimit, Options, Plan, Table,
    expr::{Expr, Type},
};

use crate::guard::{Guarded, Outcome, guarded};

/// Named tables, and the limits that queries run under.
pub struct StriateCatalog(Catalog);

/// A query that has been planned. Any number of threads may run it at once.
pub struct StriatePlan(Plan);

/// Why this thread's last call failed, as UTF-8. It lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn striate_last_error() -> *const c_char {
    guard::last_error()
}

/// An empty catalog, or NULL on failure. Zero `threads` is one for each core. Its queries share `memory_limit` bytes,
/// or if that is zero, 80% of the machine's or the container's memory.
#[unsafe(no_mangle)]
pub extern "C" fn striate_catalog_new(threads: usize, memory_limit: usize) -> Option<Box<StriateCatalog>> {
    guarded(|| {
        let mut options = Options::default();
        if threads > 0 {
            options.threads = threads;
        }
        if memory_limit > 0 {
            options.memory = MemoryLimit::new(memory_limit);
        }
        Ok(Box::new(StriateCatalog(Catalog::new(options))))
    })
}

/// Frees a catalog, unless it is NULL. Its plans and results stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn striate_catalog_free(catalog: Option<Box<StriateCatalog>>) {
    free(catalog);
}

/// Names a file, a folder or a glob. False on failure.
///
/// # Safety
/// `name` and `path` end in NUL, and no other thread is using `catalog`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn striate_add_files(
    catalog: Option<&mut StriateCatalog>,
    name: *const c_char,
    path: *const c_char,
) -> bool {
    // SAFETY: the caller promises that both texts end in NUL.
    guarded(|| unsafe { add(catalog, text(name, "name")?, Table::open(text(path, "path")?)?) }).is_some()
}

/// Names the batches of a stream, which it takes over even if it fails. False on failure.
///
/// If `keep` is true they are gathered now, with no copy, for any number of queries and threads. Otherwise one query
/// may read them, as they come.
///
/// # Safety
/// `name` ends in NUL, `stream` obeys the Arrow C stream interface, and no other thread is using `catalog`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn striate_add_stream(
    catalog: Option<&mut StriateCatalog>,
    name: *const c_char,
    stream: Option<&mut FFI_ArrowArrayStream>,
    keep: bool,
) -> bool {
    let add_stream = || {
        let stream = std::mem::replace(given(stream, "stream")?, FFI_ArrowArrayStream::empty());
        let reader = RecordBatchStreamReader::try_new(stream)?;
        let table = if keep {
            Table::from_batches(reader.schema(), reader.collect::<Result<Vec<_>, _>>()?)
        } else {
            Table::from_stream(reader)
        };
        // SAFETY: the caller promises that the name ends in NUL.
        add(catalog, unsafe { text(name, "name") }?, table)
    };
    guarded(add_stream).is_some()
}

/// Plans `sql`, or gives NULL on failure. It may use `$1` up to `$parameters`, which are TEXT until they are cast.
///
/// # Safety
/// `sql` ends in NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn striate_prepare(
    catalog: Option<&StriateCatalog>,
    sql: *const c_char,
    parameters: usize,
) -> Option<Box<StriatePlan>> {
    guarded(|| {
        // SAFETY: the caller promises that the text ends in NUL.
        let (sql, catalog) = (unsafe { text(sql, "sql") }?, given(catalog, "catalog")?.0.clone());
        let catalog =
            (1..=parameters).fold(catalog, |catalog, number| catalog.parameter(&number.to_string(), Type::Text));
        Ok(Box::new(StriatePlan(catalog.prepare(sql).map_err(|error| error.render(sql))?)))
    })
}

/// Frees a plan, unless it is NULL. Its results stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn striate_plan_free(plan: Option<Box<StriatePlan>>) {
    free(plan);
}

/// Starts a query, and puts its result in `out`. False on failure, which leaves `out` as it was.
///
/// The query runs as the stream is read, so later failures come from the stream. Releasing the stream stops it.
///
/// # Safety
/// `values` has `count` texts that end in NUL, or NULL pointers for SQL's NULL. `out` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn striate_run(
    plan: Option<&StriatePlan>,
    values: *const *const c_char,
    count: usize,
    out: *mut FFI_ArrowArrayStream,
) -> bool {
    let run = || {
        let (mut query, out) = (given(plan, "plan")?.0.query(), given(std::ptr::NonNull::new(out), "out")?);
        let values = match count {
            0 => &[],
            // SAFETY: the caller promises that there are `count` of them.
            _ => unsafe { slice::from_raw_parts(given(values.as_ref().map(|_| values), "values")?, count) },
        };
        for (&value, number) in values.iter().zip(1..) {
            // SAFETY: the caller promises that each ends in NUL.
            let value = (!value.is_null()).then(|| unsafe { text(value, "a value") }).transpose()?;
            let value = value.map_or(Expr::null(Type::Text), Expr::from);
            query = query.parameter(&usize::to_string(&number), value)?;
        }
        let stream = FFI_ArrowArrayStream::new(Box::new(Guarded::new(query.run()?)?));
        // SAFETY: the caller promises that it can be written. What it held is not read.
        unsafe { out.write(stream) };
        Ok(())
    };
    guarded(run).is_some()
}

fn add(catalog: Option<&mut StriateCatalog>, name: &str, table: Table) -> Outcome<()> {
    let StriateCatalog(catalog) = given(catalog, "catalog")?;
    *catalog = catalog.clone().table(name, &table);
    Ok(())
}

fn free<T>(owned: T) {
    guarded(|| {
        drop(owned);
        Ok(())
    });
}

fn given<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    Ok(argument.ok_or_else(|| format!("{name} is NULL"))?)
}

/// # Safety
/// `pointer` is NULL, or ends in NUL and lasts for `'a`.
unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: the caller's promise, and the check for NULL.
    let bytes = given((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    Ok(bytes.to_str().map_err(|_| format!("{name} is not UTF-8"))?)
}
