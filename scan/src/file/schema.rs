//! A Parquet schema as striate sees it: without wrapper levels, and with one layout for lists and one for maps.

use parquet::{
    basic::{ConvertedType, LogicalType, Repetition},
    schema::types::Type as Node,
};
use striate_expr::{FieldTree, Kind, Schema};

use super::types::leaf_kind;

/// Where a field comes from.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The index of the first Parquet column at or beneath it.
    pub column: usize,
    /// The field id that its writer gave it.
    pub id: Option<i32>,
}

/// The schema whose root is `message`, and the origin of each of its fields.
pub(super) fn convert(message: &Node) -> (Schema, Vec<Origin>) {
    let mut walk = Walk::default();
    let roots = message.get_fields().iter().map(|node| walk.field(node, 0)).collect();
    (Schema::new(roots), walk.origins)
}

/// Visits nodes depth first, the order in which both columns and fields are numbered.
///
/// Each method takes the definition level of the node's parent.
#[derive(Default)]
struct Walk {
    columns: usize,
    origins: Vec<Origin>,
}

impl Walk {
    fn field(&mut self, node: &Node, level: usize) -> FieldTree {
        if !repeats(node) {
            return self.value(node, node.is_optional(), level);
        }
        self.begin(Some(node));
        let element = self.value(node, false, level + 1);
        FieldTree { nullable: false, ..FieldTree::new(node.name(), Kind::List, vec![element]) }
    }

    /// One occurrence of `node`, whatever its repetition.
    fn value(&mut self, node: &Node, nullable: bool, level: usize) -> FieldTree {
        self.begin(Some(node));
        let level = level + usize::from(nullable);
        let (kind, children) = match refusal(node, level) {
            Some(what) => {
                self.columns += count_columns(node);
                (Kind::Unsupported(what.into()), Vec::new())
            }
            None if node.is_primitive() => {
                self.columns += 1;
                (leaf_kind(node), Vec::new())
            }
            None => self.group(node, level),
        };
        FieldTree { nullable, ..FieldTree::new(node.name(), kind, children) }
    }

    fn group(&mut self, node: &Node, level: usize) -> (Kind, Vec<FieldTree>) {
        use ConvertedType::{LIST, MAP, MAP_KEY_VALUE};
        match (node.get_basic_info().converted_type(), node.get_fields()) {
            (LIST, [repeated]) if repeats(repeated) => {
                let element = match children(repeated) {
                    [only] if !repeats(only) && !is_legacy_element(repeated, node) => self.field(only, level + 1),
                    _ => self.value(repeated, false, level + 1),
                };
                (Kind::List, vec![element])
            }
            (MAP | MAP_KEY_VALUE, [entry]) if repeats(entry) && children(entry).len() == 1 => {
                (Kind::List, vec![self.field(&children(entry)[0], level + 1)])
            }
            (MAP | MAP_KEY_VALUE, [entry]) if repeats(entry) && children(entry).len() == 2 => {
                self.begin(None);
                let parts = children(entry).iter().zip(["key", "value"]);
                let parts = parts.map(|(part, name)| FieldTree { name: name.into(), ..self.field(part, level + 1) });
                let entry =
                    FieldTree { nullable: false, ..FieldTree::new(entry.name(), Kind::Struct, parts.collect()) };
                (Kind::Map, vec![entry])
            }
            (_, fields) => (Kind::Struct, fields.iter().map(|field| self.field(field, level)).collect()),
        }
    }

    /// Notes the origin of the next field.
    fn begin(&mut self, node: Option<&Node>) {
        let id = node.map(Node::get_basic_info).filter(|info| info.has_id()).map(|info| info.id());
        self.origins.push(Origin { column: self.columns, id });
    }
}

/// What `node` is, if it cannot be read.
fn refusal(node: &Node, level: usize) -> Option<&'static str> {
    match node.get_basic_info().logical_type_ref() {
        Some(LogicalType::Variant(_)) => Some("Variant"),
        _ if node.is_group() && node.get_fields().is_empty() => Some("a group with no fields"),
        _ if level > u8::MAX.into() => Some("nesting beyond definition level 255"),
        _ => None,
    }
}

/// Avro's and Thrift's writers used these names for a repeated group that is the element, and not a wrapper.
fn is_legacy_element(repeated: &Node, list: &Node) -> bool {
    repeated.name() == "array" || repeated.name().strip_suffix("_tuple") == Some(list.name())
}

fn repeats(node: &Node) -> bool {
    let info = node.get_basic_info();
    info.has_repetition() && info.repetition() == Repetition::REPEATED
}

fn children(node: &Node) -> &[std::sync::Arc<Node>] {
    if node.is_group() { node.get_fields() } else { &[] }
}

fn count_columns(node: &Node) -> usize {
    if node.is_group() { node.get_fields().iter().map(|child| count_columns(child)).sum() } else { 1 }
}
