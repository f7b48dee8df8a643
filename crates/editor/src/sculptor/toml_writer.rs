//! Writes an edited sculpture back to its TOML document, changing only the keys that differ.

use teeter_core::{CssColor, Sculpture};
use teeter_sculpt::SdfShape;
use toml_edit::{DocumentMut, Table, Value};

use crate::document::toml_editing::{
    edit_table_array, encode_number, encode_vector, get_or_insert_table, set_key,
};

/// TOML keys and their values, in a fixed order. `None` means that the key is omitted.
type KeyValues = Vec<(&'static str, Option<Value>)>;

fn encode_shape(shape: &SdfShape, name: Option<&str>) -> KeyValues {
    // The file's keyword for an enum value is its variant name in lowercase.
    let encode_variant =
        |variant: &dyn std::fmt::Debug| Some(format!("{variant:?}").to_lowercase().into());
    vec![
        ("name", name.map(Value::from)),
        ("kind", encode_variant(&shape.kind)),
        ("position", Some(encode_vector(shape.position))),
        ("rotation", Some(encode_vector(shape.rotation))),
        ("size", Some(encode_vector(shape.size))),
        ("rounding", Some(encode_number(shape.rounding))),
        ("hollow", Some(encode_number(shape.wall_thickness))),
        ("op", encode_variant(&shape.operator)),
        ("blend", Some(encode_number(shape.blend))),
        ("affects", encode_variant(&shape.affects)),
        ("color", shape.color.map(|color| CssColor::format_hex(color).into())),
        ("metallic", Some(encode_number(shape.metallic))),
        ("roughness", Some(encode_number(shape.roughness))),
        ("hidden", shape.is_hidden.then_some(true.into())),
    ]
}

/// Returns the pairs of `new` whose values differ from `old`. Both must list the same keys in the
/// same order.
fn iter_changed_keys(
    old: KeyValues,
    new: KeyValues,
) -> impl Iterator<Item = (&'static str, Option<Value>)> {
    let format_value = |value: &Option<Value>| value.as_ref().map(Value::to_string);
    old.into_iter()
        .zip(new)
        .filter(move |(old, new)| format_value(&old.1) != format_value(&new.1))
        .map(|(_, new)| new)
}

/// Updates `toml`, which `old` was parsed from, to describe `new`. `original_indices` gives the
/// index in `old` of each shape of `new`, or `None` for an added shape.
pub(super) fn write_changes(
    toml: &mut DocumentMut,
    old: &Sculpture,
    new: &Sculpture,
    original_indices: &[Option<usize>],
) {
    edit_table_array(toml, "shape", false, |tables| {
        let mut old_tables: Vec<_> = tables.drain(..).map(Some).collect();
        for ((shape, name), &original_index) in
            new.model.shapes.iter().zip(&new.shape_names).zip(original_indices)
        {
            let mut table = original_index
                .and_then(|index| old_tables[index].take())
                .unwrap_or_else(Table::new);
            let original =
                original_index.map(|index| (&old.model.shapes[index], &old.shape_names[index]));
            if original != Some((shape, name)) {
                let mut baseline = original.map_or_else(
                    || encode_shape(&SdfShape::new(shape.kind), None),
                    |(old_shape, old_name)| encode_shape(old_shape, old_name.as_deref()),
                );
                // The default size depends on the kind, so always write `kind` and `size` for a new
                // shape or a changed kind.
                if original.is_none_or(|(old_shape, _)| old_shape.kind != shape.kind) {
                    baseline
                        .iter_mut()
                        .filter(|(key, _)| ["kind", "size"].contains(key))
                        .for_each(|(_, value)| *value = None);
                }
                iter_changed_keys(baseline, encode_shape(shape, name.as_deref()))
                    .for_each(|(key, value)| set_key(&mut table, key, value));
            }
            tables.push(table);
        }
    });
    let encode_header = |sculpture: &Sculpture| {
        vec![
            ("name", sculpture.name.as_deref().map(Value::from)),
            ("bounds", Some(sculpture.model.bounds.into_iter().map(encode_vector).collect())),
        ]
    };
    iter_changed_keys(encode_header(old), encode_header(new))
        .for_each(|(key, value)| set_key(toml.as_table_mut(), key, value));
    let [old_environment, new_environment] =
        [old, new].map(|sculpture| sculpture.environment.to_toml_entries());
    for (key, _) in old_environment
        .iter()
        .filter(|(old_key, _)| new_environment.iter().all(|(new_key, _)| new_key != old_key))
    {
        set_key(get_or_insert_table(toml, "environment"), key, None);
    }
    for (key, value) in new_environment.iter().filter(|pair| !old_environment.contains(pair)) {
        set_key(get_or_insert_table(toml, "environment"), key, value.parse().ok());
    }
}
