//! Text that may be shown. Each way to a terminal, a report or the log takes only this.

use std::ops::Deref;

use serde_json::Value;

use super::SensitiveValues;

pub struct SafeText(String);

impl SensitiveValues {
    pub fn make_safe(&self, text: &str) -> SafeText {
        SafeText(self.mask(text).into_owned())
    }

    /// It is masked before it is printed, so that it stays JSON.
    pub fn safe_json(&self, mut value: Value) -> SafeText {
        self.mask_value(&mut value);
        SafeText(format!("{value:#}\n"))
    }
}

impl SafeText {
    /// Code that Terraform or a shell will run, which a mask would break. It holds a value only where that was asked for.
    pub fn of_code(code: &str) -> Self {
        Self(code.into())
    }
}

impl Deref for SafeText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
