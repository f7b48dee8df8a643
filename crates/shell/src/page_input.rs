//! The functions through which the browser page sends input and requests to the running app. A
//! `code` and a `key` are those of a `KeyboardEvent`.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::app::App;
use crate::graphics_error::with_running_app;
use crate::input::{Key, MouseButtonId, TouchPhase, WindowEvent};

fn send_events(events: impl IntoIterator<Item = WindowEvent>) {
    with_running_app(|app| events.into_iter().for_each(|event| app.handle_event(event)));
}

/// Returns whether the game needs the physical key `code` even if the browser has a use for it.
#[wasm_bindgen(js_name = capturesKey)]
pub fn captures_key(code: &str) -> bool {
    Key::from_code(code).and_then(|key| with_running_app(|app| app.captures_key(key))) == Some(true)
}

#[wasm_bindgen(js_name = sendKey)]
pub fn send_key(code: &str, is_down: bool) {
    send_events(Key::from_code(code).map(|key| WindowEvent::Key(key, is_down)));
}

/// Reports that the keyboard layout maps the physical key `code` to the logical key `key`.
#[wasm_bindgen(js_name = sendKeyMapping)]
pub fn send_key_mapping(code: &str, key: &str) {
    let keys = Key::from_code(code).zip(Key::from_key_value(key));
    send_events(keys.map(|(physical, logical)| WindowEvent::KeyMapping(physical, logical)));
}

/// Sends the pointer's position in physical pixels, and the changes between two values of
/// `PointerEvent.buttons`.
#[wasm_bindgen(js_name = sendPointer)]
pub fn send_pointer(x: f32, y: f32, previous_buttons: u32, buttons: u32) {
    send_events([WindowEvent::PointerMoved([x, y])]);
    for (mask, button) in
        [(1, MouseButtonId::Left), (2, MouseButtonId::Right), (4, MouseButtonId::Middle)]
    {
        if (previous_buttons ^ buttons) & mask != 0 {
            send_events([WindowEvent::PointerButton(button, buttons & mask != 0)]);
        }
    }
}

/// Sends a `PointerEvent` of the type `event_type` from the finger `id`, at a position in physical
/// pixels. The scale factor is sent too, because the page's zoom changes it.
#[wasm_bindgen(js_name = sendTouch)]
pub fn send_touch(event_type: &str, id: u32, x: f32, y: f32, scale_factor: f32) {
    let phase = match event_type {
        "pointerdown" => TouchPhase::Started,
        "pointermove" => TouchPhase::Moved,
        "pointerup" => TouchPhase::Ended,
        _ => TouchPhase::Cancelled,
    };
    send_events([
        WindowEvent::ScaleFactor(scale_factor),
        WindowEvent::Touch(id.into(), phase, [x, y]),
    ]);
}

/// Selects the touch layout. Returns `false` if the app is not running yet.
#[wasm_bindgen(js_name = sendTouchscreen)]
pub fn send_touchscreen(scale_factor: f32) -> bool {
    send_events([WindowEvent::ScaleFactor(scale_factor), WindowEvent::TouchscreenDetected]);
    with_running_app(|_| ()).is_some()
}

#[wasm_bindgen(js_name = sendWheel)]
pub fn send_wheel(notches: f32) {
    send_events([WindowEvent::Wheel(notches)]);
}

/// Sends a scroll distance in physical pixels. The scale factor is sent too, because the page's
/// zoom changes it.
#[wasm_bindgen(js_name = sendPixelScroll)]
pub fn send_pixel_scroll(pixels: f32, scale_factor: f32) {
    send_events([WindowEvent::ScaleFactor(scale_factor), WindowEvent::PixelScroll(pixels)]);
}

#[wasm_bindgen(js_name = sendFocus)]
pub fn send_focus(has_focus: bool) {
    send_events([if has_focus { WindowEvent::FocusGained } else { WindowEvent::FocusLost }]);
}

#[wasm_bindgen(js_name = sendFullscreen)]
pub fn send_fullscreen(is_fullscreen: bool) {
    send_events([WindowEvent::Fullscreen(is_fullscreen)]);
}

/// Sends text that was typed, composed or pasted.
#[wasm_bindgen(js_name = sendText)]
pub fn send_text(text: &str) {
    send_events(text.chars().map(WindowEvent::InsertedText));
}

#[wasm_bindgen(js_name = autosaveDraft)]
pub fn autosave_draft() {
    with_running_app(App::autosave_draft);
}

/// Asks the page to copy a URL that encodes the open level. Returns an error message for the player
/// if there is no valid level.
#[wasm_bindgen(js_name = copyCurrentLevelLink)]
pub fn copy_current_level_link() -> Option<String> {
    autosave_draft();
    match with_running_app(|app| app.screen.load_level_source()).flatten() {
        Some(Ok(source)) => {
            crate::platform::copy_level_link(&source).err().map(|error| error.to_string())
        }
        Some(Err(error)) => Some(error.to_string()),
        None => Some("Start a level or open it in the editor, and then copy its link.".to_owned()),
    }
}
