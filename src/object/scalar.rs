//! What a bare YAML scalar means to kubectl, which follows YAML 1.1 and Go's number syntax.

use serde_json::Value;

/// The value of an unquoted scalar, or `None` where it is text.
pub(super) fn resolve(text: &str) -> Option<Result<Value, &'static str>> {
    Some(Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" | "-.inf" | "-.Inf"
        | "-.INF" => {
            return Some(Err(
                "Kubernetes has no infinite or undefined numbers; put the value in quotes",
            ));
        }
        _ if text.starts_with('.') => float(text)?,
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))?
        }
        _ => return None,
    }))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let signed = if text.starts_with('-') { -size } else { size };
    Some(i64::try_from(signed).map_or_else(|_| number(signed as f64), Value::from))
}

fn float(text: &str) -> Option<Value> {
    let plain = text
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'));
    text.parse::<f64>()
        .ok()
        .filter(|value| plain && value.is_finite())
        .map(number)
}

/// A whole float is an integer once it has been through JSON, as it has on its way to a server.
pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9.2e18 {
        (value as i64).into()
    } else {
        value.into()
    }
}

pub fn is_sops_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[AES256_GCM,")
}
