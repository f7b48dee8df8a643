//! Detects that the user has renamed a signal, an entity or a dialogue node, and updates everything
//! that refers to it.

use teeter_runner::Error;

use super::names::{NameList, Namespace, Renames, normalize_name};
use super::raw_level::RawLevel;
use super::schema::iter_properties;
use super::script_index::{NameRole, ScriptIndex, split_signal_names};

fn is_valid_signal_name(name: &str) -> bool {
    split_signal_names(name).eq([name])
        && name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
}

/// Returns the old and new title, if exactly one node's title differs and the new title is unused.
fn find_renamed_node(old_script: &str, new_script: &str) -> Option<[String; 2]> {
    let [old, new] = [old_script, new_script].map(ScriptIndex::from_source);
    let pairs = old.nodes.iter().zip(&new.nodes).filter(|(old, new)| old.title != new.title);
    let [(old_node, new_node)] = pairs.collect::<Vec<_>>()[..] else { return None };
    let is_available = old.find_unused_title(&new_node.title) == new_node.title
        || new_node.title.to_lowercase() == old_node.title.to_lowercase();
    (old.nodes.len() == new.nodes.len() && is_available)
        .then(|| [old_node.title.clone(), new_node.title.clone()])
}

/// Returns `draft` with the references updated for each rename since `old_level`.
///
/// Changing a signal that an entry sets is a rename only if the new name is unused and nothing else
/// sets the old signal. Otherwise only that entry changes, and no reference is updated. A rename to
/// an invalid signal name or to another entity's name is reverted, because the references would be
/// ambiguous afterward.
pub(super) fn propagate_renames(old_level: &RawLevel, draft: &RawLevel) -> RawLevel {
    let (mut level, mut renames) = (draft.clone(), Renames::default());
    let old_names = std::cell::LazyCell::new(|| old_level.list_names());
    for entry in level.entries.iter_mut().filter(|entry| entry.kind != "track") {
        let Some(old_entry) = old_level.find_original(entry).filter(|old| *old != entry) else {
            continue;
        };
        for (key, schema) in iter_properties(draft.schema.get_entry_schema(&entry.kind)) {
            let (Some(role), Some(old_name), Some(new_name)) = (
                NameRole::from_property(key, schema),
                old_entry.get_string(key),
                entry.get_string(key),
            ) else {
                continue;
            };
            if normalize_name(old_name) == normalize_name(new_name) {
                continue;
            }
            let is_valid = match role {
                NameRole::EntityName => {
                    !old_names.collect_role(role).contains(&normalize_name(new_name))
                }
                NameRole::SignalOutput => {
                    let signal_sources =
                        draft.entries.iter().filter(|entry| entry.kind != "signal");
                    let is_still_set = NameList::new(signal_sources, draft.get_script())
                        .collect_role(role)
                        .contains(&normalize_name(old_name));
                    if is_still_set && entry.kind != "signal"
                        || old_names
                            .collect_namespace(Namespace::Signal)
                            .contains(&normalize_name(new_name))
                    {
                        continue;
                    }
                    is_valid_signal_name(new_name)
                }
                _ => continue,
            };
            if is_valid {
                renames.insert(role.get_namespace(), old_name, new_name);
            } else {
                entry.set_property(key, serde_json::json!(old_name));
            }
        }
    }
    if old_level.get_script_path() == draft.get_script_path()
        && old_level.get_script() != draft.get_script()
        && let Some([old_title, new_title]) =
            find_renamed_node(old_level.get_script(), draft.get_script())
    {
        renames.insert(Namespace::Node, &old_title, &new_title);
    }
    level.apply_renames(&renames);
    level
}

impl RawLevel {
    /// Renames the signal `old_name` in every entry and in the script.
    pub fn rename_signal(&mut self, old_name: &str, new_name: &str) -> Result<(), Error> {
        if !is_valid_signal_name(new_name) {
            return Err(Error::new(format_args!(
                "`{new_name}` is not a valid signal name; use one word of letters, digits, `_` and `-`"
            )));
        }
        if normalize_name(new_name) != old_name
            && self.get_all_signals().contains(&normalize_name(new_name))
        {
            return Err(Error::new(format_args!(
                "the level already has a signal named `{new_name}`; choose another name"
            )));
        }
        let mut renames = Renames::default();
        renames.insert(Namespace::Signal, old_name, new_name);
        self.apply_renames(&renames);
        Ok(())
    }
}
