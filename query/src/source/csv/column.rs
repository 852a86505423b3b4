//! Working out the type of a CSV column, and how it writes its numbers.

use striate_expr::Type;
use striate_scan::wider_type;

use crate::source::text::type_of;

/// What stands for NULL, beside nothing at all, in a column that is not text.
pub(super) const NULLS: [&str; 7] = ["NULL", "null", "NA", "N/A", "n/a", "#N/A", "\\N"];

/// What is known of a column so far.
pub(super) struct Column {
    pub name: String,
    /// The type of its values as they are written.
    pub ty: Type,
    /// Their type if they are numbers such as `1.234,5`, while they still may be.
    with_commas: Option<Type>,
    /// Whether the two readings give some value two meanings, as they do `1.234`.
    readings_differ: bool,
    has_null_words: bool,
}

impl Column {
    /// Semicolons separate fields where the comma is the decimal mark, so only such a file `may_have_commas`.
    pub fn new(name: &str, may_have_commas: bool) -> Self {
        let with_commas = may_have_commas.then_some(Type::Null);
        Self { name: name.trim().into(), ty: Type::Null, with_commas, readings_differ: false, has_null_words: false }
    }

    pub fn see(&mut self, value: &str) {
        if NULLS.contains(&value) {
            self.has_null_words = true;
        } else if !value.is_empty() {
            if self.ty != Type::Text {
                self.ty = wider_type(self.ty, type_of(value)).unwrap_or(Type::Text);
            }
            self.with_commas = self.with_commas.and_then(|known| {
                let number = with_point(value)?;
                self.readings_differ |= number != value;
                wider_type(known, type_of(&number)).filter(|ty| ty.is_number())
            });
        }
    }

    /// Whether it has commas, and is numbers if those are decimal marks.
    pub fn needs_commas(&self) -> bool {
        self.with_commas == Some(Type::Double) && self.ty == Type::Text
    }

    /// Whether it makes sense as numbers only if its points are decimal marks.
    pub fn needs_points(&self) -> bool {
        self.ty == Type::Double && self.with_commas.is_none()
    }

    /// Its type, and whether it has decimal commas. `file_has_commas` is what the other columns show, if they do.
    pub fn reading(&self, file_has_commas: Option<bool>) -> (Type, bool) {
        match (self.with_commas.filter(|_| self.readings_differ), file_has_commas) {
            (Some(ty), Some(true)) => (ty, true),
            (Some(_), None) => (Type::Text, false),
            _ if self.ty == Type::Null && self.has_null_words => (Type::Text, false),
            _ => (self.ty, false),
        }
    }
}

/// `1.234,5` or `1 234,5` as `1234.5`, if any groups have three digits.
pub(super) fn with_point(value: &str) -> Option<String> {
    let (whole, fraction) = value.split_once(',').map_or((value, None), |(whole, fraction)| (whole, Some(fraction)));
    let groups: Vec<_> = whole.split(['.', ' ', '\u{a0}', '\u{202f}']).collect();
    let first = groups[0].trim_start_matches('-');
    let is_grouped = (1..=3).contains(&first.len()) && first != "0" && groups[1..].iter().all(|group| group.len() == 3);
    (groups.len() == 1 || is_grouped).then(|| groups.concat() + fraction.map_or("", |_| ".") + fraction.unwrap_or(""))
}
