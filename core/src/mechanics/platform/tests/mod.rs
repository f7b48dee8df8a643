//! Platform tests, grouped by feature.

mod beats;
mod distant;
mod respawn;
mod riders;
mod riding;
mod rotators;
mod stationary;

/// Returns the TOML of a platform named `subject`, centered at `[x, y]`.
fn format_platform([x, y]: [f64; 2], [length, height]: [f64; 2], extra_keys: &str) -> String {
    format!(
        "[[platform]]\nname = 'subject'\nposition = [{x}, {y}, 0]\nsize = [{length}, {height}, 2]\n{extra_keys}\n"
    )
}
