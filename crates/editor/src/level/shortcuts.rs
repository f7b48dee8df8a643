//! The level editor's shortcuts, as the Keys dialog lists them.

use crate::shortcut_page::ShortcutGroup;

pub(super) const SHORTCUTS: &[ShortcutGroup] = &[
    (
        "View",
        &[
            ("Drag", "Pan"),
            ("Right-drag", "Orbit"),
            ("Wheel", "Zoom"),
            ("F", "Fit the selection, or the level"),
            ("Space", "Preview what moves"),
            ("S", "Solve the level"),
        ],
    ),
    (
        "Selection",
        &[
            ("Click", "Select"),
            ("Shift-click", "Add to the selection, or remove"),
            ("Shift-drag, or B", "Select with a box"),
            ("Ctrl+A", "Select everything"),
            ("Ctrl+C, Ctrl+X", "Copy, cut"),
            ("Ctrl+V", "Paste at the pointer"),
            ("Ctrl+G", "Save as a prefab"),
            ("Esc", "Cancel, or select nothing"),
            ("D", "Duplicate"),
            ("Delete", "Delete"),
        ],
    ),
    (
        "Building",
        &[
            ("/, or Ctrl+F", "Search the palette"),
            ("W, E, R", "Move, rotate, scale"),
            ("G, or hold Ctrl", "Snap to the grid"),
            ("T", "Draw a track"),
            ("A", "Add points to a track or a path"),
            ("L", "Wire the selection to another object"),
            ("Enter", "Open a sculpture or a conversation"),
        ],
    ),
];
