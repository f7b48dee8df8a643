//! A project: all the branches of one run. Its JSON form is the text of the studio's document, so
//! that undo and autosave cover every branch.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use teeter_runner::{Error, files};

use crate::document::autosave;

/// One version of a run's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Branch {
    pub name: String,
    /// The inputs as the text of an input script, even if the file is a replay.
    pub script: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Project {
    /// The index of the branch that is edited, and that a save writes to the file.
    pub active_index: usize,
    /// The index of the ghost: the branch that is played beside the active one, for comparison.
    pub ghost_index: Option<usize>,
    pub branches: Vec<Branch>,
}

impl Project {
    /// Creates a project with `script` as its only branch.
    pub fn from_script(script: String) -> Self {
        let branches = vec![Branch { name: "main".to_owned(), script }];
        Self { active_index: 0, ghost_index: None, branches }
    }

    pub fn from_json(text: &str) -> Result<Self, Error> {
        let project: Self = serde_json::from_str(text)
            .map_err(|cause| Error::new(format_args!("the branch list is damaged: {cause}")))?;
        let branch_count = project.branches.len();
        let max_index = project.active_index.max(project.ghost_index.unwrap_or(0));
        (max_index < branch_count).then_some(project).ok_or_else(|| {
            Error::new(format_args!(
                "the branch list is damaged: expected an index below {branch_count}, found {max_index}"
            ))
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a project has only strings and integers")
    }

    pub fn get_active_branch(&self) -> &Branch {
        &self.branches[self.active_index]
    }

    pub fn get_active_branch_mut(&mut self) -> &mut Branch {
        &mut self.branches[self.active_index]
    }

    pub fn get_ghost_branch(&self) -> Option<&Branch> {
        self.ghost_index.map(|index| &self.branches[index])
    }

    /// Adds a copy of the active branch and activates it. The original becomes the ghost.
    pub fn add_branch(&mut self) {
        let name = (self.branches.len() + 1..)
            .map(|number| format!("branch {number}"))
            .find(|name| self.branches.iter().all(|branch| branch.name != *name))
            .expect("the sequence of names is unbounded");
        self.branches.push(Branch { name, script: self.get_active_branch().script.clone() });
        (self.ghost_index, self.active_index) = (Some(self.active_index), self.branches.len() - 1);
    }

    /// Activates the branch at `index`. If it was the ghost, the two branches swap roles.
    pub fn activate_branch(&mut self, index: usize) {
        if self.ghost_index == Some(index) {
            self.ghost_index = Some(self.active_index);
        }
        self.active_index = index;
    }

    /// Removes the branch at `index`, which must not be the active one.
    pub fn remove_branch(&mut self, index: usize) {
        self.branches.remove(index);
        let shift_index = |other_index: usize| other_index - usize::from(other_index > index);
        (self.active_index, self.ghost_index) = (
            shift_index(self.active_index),
            self.ghost_index.filter(|&ghost| ghost != index).map(shift_index),
        );
    }
}

/// The file in the user data directory that keeps a run's branches between sessions. The run's own
/// file has only the active branch.
pub(super) struct BranchStore {
    run_path: PathBuf,
    /// `None` if there is no user data directory.
    path: Option<PathBuf>,
}

impl BranchStore {
    pub fn new(run_path: &Path, data_directory: Option<&Path>) -> Self {
        let run_path = files::resolve_path(run_path);
        let file_name = autosave::get_file_name(&run_path);
        Self { run_path, path: data_directory.map(|path| path.join("branches").join(file_name)) }
    }

    /// Returns the project as it was last saved, with the file's `script` in its active branch.
    /// If the file's `content` has changed since that save, the branch that was active is kept as
    /// an inactive branch, and a message for the user is returned too.
    pub fn load(&self, script: String, content: &[u8]) -> Result<(Project, Option<String>), Error> {
        let Some(path) = self.path.as_deref().filter(|path| path.exists()) else {
            return Ok((Project::from_script(script), None));
        };
        let validate = |text: &str| Project::from_json(text).map(drop);
        let stored = autosave::read_or_rename(path, "The branch list", validate)?;
        let mut project = Project::from_json(&stored.text)?;
        let saved_branch = project.get_active_branch().clone();
        let has_conflict =
            stored.base_hash != autosave::hash_content(content) && saved_branch.script != script;
        let message = has_conflict.then(|| {
            match project.branches.iter().position(|branch| branch.script == script) {
                Some(index) => project.activate_branch(index),
                None => project.add_branch(),
            }
            format!(
                "Another program changed {}. Its version is the branch `{}`, and the version that \
                 you saved is kept as the branch `{}`",
                self.run_path.display(),
                project.get_active_branch().name,
                saved_branch.name
            )
        });
        project.get_active_branch_mut().script = script;
        Ok((project, message))
    }

    /// Stores `project`. `content` is the bytes of the run's file; its hash detects outside edits.
    pub fn save(&self, project: &Project, content: &[u8]) -> Result<(), Error> {
        // A run with a single branch needs no list, unless an older list must be replaced.
        let is_needed = |path: &&Path| project.branches.len() > 1 || path.exists();
        self.path.as_deref().filter(is_needed).map_or(Ok(()), |path| {
            autosave::write(
                path,
                &self.run_path,
                &project.to_json(),
                autosave::hash_content(content),
                Default::default(),
            )
        })
    }
}
