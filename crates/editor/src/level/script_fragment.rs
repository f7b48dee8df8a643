//! Copies dialogue nodes from one script to another.

use std::collections::BTreeSet;

use super::names::{NameList, Namespace, Renames, normalize_name};
use super::script_index::{NameRole, ScriptIndex};

/// Returns the byte range of the line of `script` that contains `offset`, with its line break.
fn find_line(script: &str, offset: usize) -> std::ops::Range<usize> {
    let start = script[..offset].rfind('\n').map_or(0, |index| index + 1);
    start..script[offset..].find('\n').map_or(script.len(), |index| offset + index + 1)
}

/// Returns the nodes of `script` that have the normalized `titles`, and those that they refer to.
/// If they use a variable that some other node declares, its declaration is copied into the first
/// returned node.
pub(super) fn extract_nodes(script: &str, mut titles: BTreeSet<String>) -> String {
    let index = ScriptIndex::from_source(script);
    let mut excerpt = loop {
        let nodes = index.nodes.iter().filter(|node| titles.contains(&normalize_name(&node.title)));
        let excerpt = String::from_iter(nodes.map(|node| &script[node.range.clone()]));
        let referenced_titles = NameList::new([], &excerpt).collect_role(NameRole::NodeReference);
        if referenced_titles.is_subset(&titles) {
            break excerpt;
        }
        titles.extend(referenced_titles);
    };
    let names = NameList::new([], &excerpt);
    let undeclared = &names.collect_role(NameRole::VariableReference)
        - &names.collect_role(NameRole::VariableDeclaration);
    let declarations = index.names.iter().filter(|(role, range)| {
        *role == NameRole::VariableDeclaration
            && undeclared.contains(&normalize_name(&script[range.clone()]))
    });
    let declaration_lines = String::from_iter(
        declarations.map(|(_, range)| script[find_line(script, range.start)].trim_start()),
    );
    if let Some(node) = ScriptIndex::from_source(&excerpt).nodes.first() {
        excerpt.insert_str(node.body_start, &declaration_lines);
    }
    excerpt
}

/// Prepares `nodes` to be appended to `script`, and adds the titles that must change to `renames`.
/// Returns the text to append, which is empty if `script` already has the same nodes.
/// `entity_names` are the names that `<<camera>>` can refer to.
pub(super) fn prepare_nodes_for_paste(
    nodes: &str,
    script: &str,
    entity_names: &BTreeSet<String>,
    renames: &mut Renames,
) -> String {
    let mut nodes = nodes.to_owned();
    renames.apply_to_script(&mut nodes);
    let declared_variables = NameList::new([], script).collect_role(NameRole::VariableDeclaration);
    let remove_redeclarations = |text: &str| {
        let mut text = text.replace("\r\n", "\n");
        for (role, range) in ScriptIndex::from_source(&text).names.into_iter().rev() {
            if role == NameRole::VariableDeclaration
                && text
                    .get(range.clone())
                    .is_some_and(|name| declared_variables.contains(&normalize_name(name)))
            {
                text.replace_range(find_line(&text, range.start), "");
            }
        }
        text
    };
    nodes = remove_redeclarations(&nodes);
    // Remove the arguments of each `<<camera>>` command that names a missing entity.
    for (role, range) in ScriptIndex::from_source(&nodes).names.into_iter().rev() {
        if role == NameRole::EntityReference
            && !entity_names.contains(&normalize_name(&nodes[range.clone()]))
        {
            let end = nodes[range.end..].find(">>").map_or(range.end, |index| range.end + index);
            nodes.replace_range(nodes[..range.start].trim_end().len()..end, "");
        }
    }
    let [index, mut script_index] = [nodes.as_str(), script].map(ScriptIndex::from_source);
    let are_nodes_in_script = index.nodes.iter().all(|node| {
        script_index.find_node(&node.title).is_some_and(|existing| {
            remove_redeclarations(&script[existing.range.clone()]).trim()
                == nodes[node.range.clone()].trim()
        })
    });
    if are_nodes_in_script {
        return String::new();
    }
    let titles = index.nodes.iter().map(|node| node.title.clone());
    let colliding_titles =
        Vec::from_iter(titles.filter(|title| script_index.find_node(title).is_some()));
    script_index.nodes.extend(index.nodes);
    let mut node_renames = Renames::default();
    for title in colliding_titles {
        let new_title = script_index.find_unused_title(&title);
        node_renames.insert(Namespace::Node, &title, &new_title);
        renames.insert(Namespace::Node, &title, &new_title);
    }
    node_renames.apply_to_script(&mut nodes);
    nodes
}
