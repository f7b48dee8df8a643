//! Checks the workspace's dependency structure: crates depend on each other in one direction, and
//! no crate has an import cycle between its source files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, MetadataCommand, Package};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// Each package with the packages directly below it. A package may depend on those and,
/// transitively, on the packages below them. An unlisted package, such as an example, may depend on
/// any library.
const LAYERS: &[(&str, &[&str])] = &[
    ("teeter-2d", &["teeter-editor"]),
    ("teeter-3d", &["teeter-editor"]),
    ("teeter", &["teeter-runner"]),
    ("teeter-editor", &["teeter-shell"]),
    ("teeter-shell", &["teeter-render", "teeter-audio", "teeter-runner"]),
    ("teeter-render", &["teeter-core"]),
    ("teeter-audio", &["teeter-core"]),
    ("teeter-runner", &["teeter-core", "teeter-levels"]),
    ("teeter-core", &["teeter-dialogue", "teeter-ecs", "teeter-sculpt"]),
    ("teeter-dialogue", &["teeter-diagnostics", "teeter-ecs"]),
    ("teeter-diagnostics", &[]),
    ("teeter-ecs", &[]),
    ("teeter-sculpt", &[]),
    ("teeter-levels", &[]),
];

type ItemPath = Vec<String>;

/// The names that one module imports and the paths that it refers to, outside `#[cfg(test)]` code.
#[derive(Default)]
struct ModuleInfo {
    file: PathBuf,
    children: Vec<syn::ItemMod>,
    imports: BTreeMap<String, ItemPath>,
    glob_imports: Vec<ItemPath>,
    /// The paths that the module uses. Re-exports are excluded, because they are not uses.
    references: BTreeSet<ItemPath>,
    defined_names: BTreeSet<String>,
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("cfg")
            && attribute.parse_args::<syn::Ident>().is_ok_and(|predicate| predicate == "test")
    })
}

impl ModuleInfo {
    fn add_import(&mut self, tree: &UseTree, mut path: ItemPath, is_reexport: bool) {
        let (name, alias) = match tree {
            UseTree::Path(prefix) => {
                path.push(prefix.ident.to_string());
                return self.add_import(&prefix.tree, path, is_reexport);
            }
            UseTree::Group(group) => {
                let add_group_item = |tree| self.add_import(tree, path.clone(), is_reexport);
                return group.items.iter().for_each(add_group_item);
            }
            UseTree::Glob(_) => return self.glob_imports.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        if !is_reexport {
            self.references.insert(path.clone());
        }
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }

    /// Records the paths in a macro's arguments, which `syn` leaves unparsed.
    fn scan_tokens(&mut self, mut cursor: syn::buffer::Cursor) {
        let (mut path, mut colon_count, mut follows_dot) = (ItemPath::new(), 0, false);
        while let Some((token, next)) = cursor.token_tree() {
            if let Some((contents, ..)) = cursor.any_group() {
                self.scan_tokens(contents);
            } else if cursor.ident().is_some() && !follows_dot {
                path.truncate(if colon_count == 2 { path.len() } else { 0 });
                path.push(token.to_string());
                if next.punct().is_none_or(|(punctuation, _)| punctuation.as_char() != ':') {
                    self.references.insert(path.clone());
                }
            }
            let symbol = cursor.punct().map(|(punctuation, _)| punctuation.as_char());
            colon_count = if symbol == Some(':') { colon_count + 1 } else { 0 };
            // A name after `.` is a field or a method, but a name after `..` is a path.
            (follows_dot, cursor) = (symbol == Some('.') && !follows_dot, next);
        }
    }
}

impl Visit<'_> for ModuleInfo {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(item) => (&item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&item.attrs, Some(&item.ident)),
            Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
            Item::Static(item) => (&item.attrs, Some(&item.ident)),
            Item::Struct(item) => (&item.attrs, Some(&item.ident)),
            Item::Trait(item) => (&item.attrs, Some(&item.ident)),
            Item::Type(item) => (&item.attrs, Some(&item.ident)),
            Item::Impl(item) => (&item.attrs, None),
            Item::Mod(item) => (&item.attrs, None),
            Item::Use(item) => (&item.attrs, None),
            _ => (&Vec::new(), None),
        };
        if is_test_only(attributes) {
            return;
        }
        self.defined_names.extend(name.map(ToString::to_string));
        match item {
            Item::Mod(child) => self.children.push(child.clone()),
            Item::Use(import) => {
                let is_reexport = !matches!(import.vis, Visibility::Inherited);
                self.add_import(&import.tree, Vec::new(), is_reexport);
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_test_only(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    /// Skips visibilities, because the paths in `pub(super)` and `pub(crate)` import nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.references
            .insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.scan_tokens(syn::buffer::TokenBuffer::new2(call.tokens.clone()).begin());
    }
}

/// A crate's modules, by their paths from its root.
#[derive(Default)]
struct ModuleTree(BTreeMap<ItemPath, ModuleInfo>);

impl ModuleTree {
    fn load_file(&mut self, path: ItemPath, file: &Path, directory: &Path) {
        let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        let syntax = syn::parse_file(&source).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.load_items(path, &syntax.items, file, directory);
    }

    fn load_items(&mut self, path: ItemPath, items: &[Item], file: &Path, directory: &Path) {
        let mut module = ModuleInfo { file: file.to_owned(), ..ModuleInfo::default() };
        items.iter().for_each(|item| module.visit_item(item));
        for child in &module.children {
            let name = child.ident.to_string();
            let directory = directory.join(&name);
            let path = [&path[..], &[name]].concat();
            let non_mod_rs_path = directory.with_extension("rs");
            match &child.content {
                Some((_, items)) => self.load_items(path, items, file, &directory),
                None if non_mod_rs_path.exists() => {
                    self.load_file(path, &non_mod_rs_path, &directory)
                }
                None => self.load_file(path, &directory.join("mod.rs"), &directory),
            }
        }
        self.0.insert(path, module);
    }

    /// Returns the module that defines the item `path`, as written in module `scope`, following
    /// re-exports. Returns `None` for a module, a local variable or an item of another crate.
    /// `depth` bounds the recursion through mutual glob imports.
    fn resolve(&self, scope: &[String], path: &[String], depth: u32) -> Option<ItemPath> {
        let (name, rest) = path.split_first().filter(|_| depth < 16)?;
        let (module, child) = (&self.0[scope], [scope, &path[..1]].concat());
        let resolve_joined_path = |prefix: &[String], suffix: &[String]| {
            self.resolve(scope, &[prefix, suffix].concat(), depth + 1)
        };
        match name.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(scope, rest, depth),
            "super" => self.resolve(scope.split_last()?.1, rest, depth),
            _ if !rest.is_empty() && self.0.contains_key(&child) => {
                self.resolve(&child, rest, depth)
            }
            _ if module.defined_names.contains(name) => Some(scope.to_vec()),
            _ => match module.imports.get(name) {
                Some(import) => resolve_joined_path(import, rest),
                None => (module.glob_imports.iter().filter(|glob| glob[0] != *name))
                    .find_map(|glob| resolve_joined_path(glob, path)),
            },
        }
    }
}

/// Returns each import cycle (strongly connected component) of the crate whose root file is `root`,
/// as a sorted list of `importer -> definer: item` lines.
fn find_import_cycles(root: &Path) -> Vec<Vec<String>> {
    let (mut tree, directory) = (ModuleTree::default(), root.parent().unwrap());
    tree.load_file(Vec::new(), root, directory);
    let mut graph = DiGraphMap::<&Path, BTreeSet<String>>::new();
    let get_file = |path: &[String]| tree.0[path].file.strip_prefix(directory).unwrap();
    for (scope, module) in &tree.0 {
        for reference in &module.references {
            let Some(definer) = tree.resolve(scope, reference, 0) else { continue };
            let (importer_file, definer_file) = (get_file(scope), get_file(&definer));
            if importer_file != definer_file {
                let mut items = graph.remove_edge(importer_file, definer_file).unwrap_or_default();
                items.extend(reference.last().cloned());
                graph.add_edge(importer_file, definer_file, items);
            }
        }
    }
    let describe_cycle = |files: Vec<&Path>| {
        let edges = graph.all_edges().filter(|(importer_file, definer_file, _)| {
            files.contains(importer_file) && files.contains(definer_file)
        });
        let lines = edges.map(|(importer_file, definer_file, items)| {
            format!("{} -> {}: {items:?}", importer_file.display(), definer_file.display())
                .replace('\\', "/")
        });
        Vec::from_iter(lines.collect::<BTreeSet<_>>())
    };
    tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1).map(describe_cycle).collect()
}

fn get_workspace_packages() -> Vec<Package> {
    MetadataCommand::new().no_deps().exec().expect("`cargo metadata` failed").packages
}

fn may_depend_on(package: &str, dependency: &str) -> bool {
    LAYERS.iter().find(|(name, _)| *name == package).is_none_or(|(_, lower_packages)| {
        lower_packages.iter().any(|lower| *lower == dependency || may_depend_on(lower, dependency))
    })
}

#[test]
fn no_crate_has_an_import_cycle() {
    let mut report = String::new();
    for package in get_workspace_packages() {
        for target in package.targets.iter().filter(|target| target.is_lib() || target.is_bin()) {
            for cycle in find_import_cycles(target.src_path.as_std_path()) {
                report += &format!("\ncycle in {}:\n  {}", package.name, cycle.join("\n  "));
            }
        }
    }
    assert!(report.is_empty(), "expected no import cycle, found:{report}");
}

#[test]
fn crates_depend_only_on_lower_layers() {
    assert!(!may_depend_on("teeter-render", "teeter-runner"));
    for package in get_workspace_packages() {
        for dependency in package.dependencies.iter().filter(|dependency| {
            dependency.path.is_some() && dependency.kind != DependencyKind::Development
        }) {
            let (name, dependency) = (&package.name, &dependency.name);
            assert!(may_depend_on(name, dependency), "LAYERS forbids {name} -> {dependency}");
        }
    }
}

#[test]
fn import_cycles_are_detected_in_sample_crates() {
    let find_cycles = |root: &str, left: &str, right: &str| {
        let directory = tempfile::tempdir().unwrap();
        let root = format!("mod left; mod right; pub use left::Left; pub use right::*; {root}");
        fs::write(directory.path().join("lib.rs"), root).unwrap();
        fs::write(directory.path().join("left.rs"), format!("pub struct Left; {left}")).unwrap();
        fs::write(directory.path().join("right.rs"), format!("pub struct Right; {right}")).unwrap();
        find_import_cycles(&directory.path().join("lib.rs"))
    };
    let expected = [[r#"left.rs -> right.rs: {"Right"}"#, r#"right.rs -> left.rs: {"Left"}"#]];
    assert_eq!(find_cycles("", "use crate::Right;", "use super::Left;"), expected);
    assert_eq!(find_cycles("", "use crate::Right;", "fn run() { dbg!(crate::Left); }"), expected);
    assert!(find_cycles("", "use crate::Right;", "#[cfg(test)] use super::Left;").is_empty());
    // A child may import from its parent, unless the parent's own code uses the child.
    assert!(find_cycles("struct Root;", "use super::Root;", "").is_empty());
    assert_eq!(find_cycles("struct Root(Left);", "use super::Root;", "").len(), 1);
}
