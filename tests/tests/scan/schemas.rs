//! The ways that writers have spelt lists, maps and types.

use striate_kernel::{FieldId, Kind, Schema};
use striate_scan::{MaxLevels, ParquetFile, ReaderBuilder};

use crate::{
    assert_mentions,
    by_hand::{Page, file, ints, levels},
    read, spelt,
};

/// The shape of a field, with `?` after what can be null.
fn shape(declaration: &str) -> String {
    fn spell(schema: &Schema, id: FieldId) -> String {
        let field = &schema[id];
        let members = field.children.iter().map(|&child| format!("{}: {}", schema[child].name, spell(schema, child)));
        let text = match &field.kind {
            Kind::Leaf(ty) => ty.to_string(),
            Kind::Struct => format!("{{{}}}", members.collect::<Vec<_>>().join(", ")),
            Kind::List => format!("[{}]", spell(schema, field.children[0])),
            Kind::Map => format!("map {}", spell(schema, field.children[0])),
            Kind::Unsupported(what) => format!("<{what}>"),
        };
        text + if field.nullable { "?" } else { "" }
    }
    let file = ParquetFile::open(&file(declaration, 0, &[])).unwrap();
    let schema = file.schema();
    let leaves = schema.ids().filter(|&id| matches!(schema[id].kind, Kind::Leaf(_)));
    for (leaf, column) in leaves.zip(file.metadata().file_metadata().schema_descr().columns()) {
        let MaxLevels { repetition, definition } = MaxLevels::of(schema, leaf);
        assert_eq!((repetition as i16, definition as i16), (column.max_rep_level(), column.max_def_level()));
    }
    spell(schema, FieldId(0))
}

#[test]
fn every_layout_of_list_is_one_kind() {
    let list = |inside: &str| shape(&format!("optional group x (LIST) {{ {inside} }}"));
    assert_eq!(list("repeated group bag { optional int32 item; }"), "[INT32?]?");
    assert_eq!(list("repeated int32 element;"), "[INT32]?");
    assert_eq!(list("repeated group e { required int32 a; optional int32 b; }"), "[{a: INT32, b: INT32?}]?");
    assert_eq!(list("repeated group e { repeated int32 a; }"), "[{a: [INT32]}]?");
    assert_eq!(list("repeated group array { required int32 a; }"), "[{a: INT32}]?");
    assert_eq!(list("repeated group x_tuple { required int32 a; }"), "[{a: INT32}]?");
    assert_eq!(list("repeated group y_tuple { required int32 a; }"), "[INT32]?");
    assert_eq!(list("repeated group array (LIST) { repeated int32 array; }"), "[[INT32]]?");
    assert_eq!(shape("repeated group x { repeated int32 a; }"), "[{a: [INT32]}]");
}

#[test]
fn a_maps_parts_go_by_position() {
    let entry = "repeated group map { optional int32 k; optional int32 v; }";
    assert_eq!(shape(&format!("required group x (MAP) {{ {entry} }}")), "map {key: INT32?, value: INT32?}");
    assert_eq!(shape(&format!("optional group x (MAP_KEY_VALUE) {{ {entry} }}")), "map {key: INT32?, value: INT32?}?");
    let page = Page::v1(2, parquet::basic::Encoding::PLAIN, &[&levels(&[0, 1]), &levels(&[2, 2]), &ints(&[4, 5])]);
    let declaration = format!("required group x (MAP) {{ {entry} }}");
    assert_eq!(
        spelt(file(&declaration, 1, std::slice::from_ref(&page))),
        "[{x: [{key: 4, value: 4}, {key: 5, value: 5}]}]"
    );
    assert_eq!(
        spelt(file("optional group x (MAP) { repeated group kv { required int32 key; } }", 1, &[page])),
        "[{x: [4, 5]}]"
    );
}

#[test]
fn legacy_annotations_have_types() {
    assert_eq!(shape("required int64 x (TIMESTAMP_MILLIS);"), "TIMESTAMPTZ(3)");
    assert_eq!(shape("required int64 x (TIMESTAMP(NANOS, false));"), "TIMESTAMP(9)");
    assert_eq!(shape("required binary x (ENUM);"), "TEXT");
    assert_eq!(shape("required fixed_len_byte_array(12) x (INTERVAL);"), "BINARY(12)");
}

#[test]
fn lists_may_nest_a_hundred_deep() {
    let declaration = format!("{} repeated int32 x; {}", "repeated group a {".repeat(99), "}".repeat(99));
    let page = Page::v1(1, parquet::basic::Encoding::PLAIN, &[&levels(&[0]), &levels(&[100]), &ints(&[7])]);
    assert_eq!(spelt(file(&declaration, 1, &[page])), format!("[{}{{x: [7]}}{}]", "{a: [".repeat(99), "]}".repeat(99)));
}

#[test]
fn only_a_read_of_an_unsupported_field_fails() {
    let page = Page::v1(1, parquet::basic::Encoding::PLAIN, &[&ints(&[7])]);
    let fields = "required group v (VARIANT) { required binary metadata; required binary value; }
                  required binary wide (DECIMAL(50, 0)); required int32 x;";
    let select = |path| {
        read(ReaderBuilder::new(file(fields, 1, std::slice::from_ref(&page))).unwrap().select_paths([path]).unwrap())
    };
    assert_eq!(format!("{:?}", select("x").unwrap()), "[{x: 7}]");
    assert_mentions(&select("v").unwrap_err(), "v: Variant is not supported");
    assert_mentions(&select("wide").unwrap_err(), "wide: a decimal of 50 digits is not supported");
}
