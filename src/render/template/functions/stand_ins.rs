//! What Helm draws at random. These give text of the right shape, the same in every run, and worthless as a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::table::{Function, derives, give, int};
use crate::render::template::budget::Budget;
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::Machine;
use crate::render::template::value::{Data, Map, Object, Value};
use crate::source::Doubt;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const HEX: &str = "0123456789abcdef";

pub const FUNCTIONS: &[Function] = &[
    // Whatever may be drawn must work, so letters alone stand in for signs as well.
    derives("randAlphaNum randAscii", "i", |machine, given| {
        let count = int(&given[0]);
        random(draw(machine, count.min(1), LETTERS)? + &draw(machine, count.saturating_sub(1), ALPHANUMERIC)?)
    }),
    derives("randAlpha", "i", |machine, given| random(draw(machine, int(&given[0]), LETTERS)?)),
    derives("randNumeric", "i", |machine, given| random(draw(machine, int(&given[0]), "123456789")?)),
    derives("randBytes", "i", |machine, given| random(STANDARD.encode(draw(machine, int(&given[0]), ALPHANUMERIC)?))),
    derives("randInt", "ii", |machine, given| {
        let (least, end) = (int(&given[0]), int(&given[1]));
        if end <= least {
            return Failure::of_value("the range is empty");
        }
        random(Data::Int(least.wrapping_add((roll(machine) % end.abs_diff(least)) as i64)))
    }),
    derives("shuffle", "s", |_, given| random(given[0].str().chars().rev().collect::<String>())),
    derives("uuidv4", "", |machine, _| {
        let digits = draw(machine, 30, HEX)?;
        random(format!(
            "{}-{}-4{}-a{}-{}",
            &digits[..8],
            &digits[8..12],
            &digits[12..15],
            &digits[15..18],
            &digits[18..]
        ))
    }),
    derives("bcrypt", "s", |machine, _| random(bcrypt(machine)?)),
    derives("htpasswd", "ss", |machine, given| match given[0].str() {
        user if user.contains(':') => give(format!("invalid username: {user}")),
        user => random(format!("{user}:{}", bcrypt(machine)?)),
    }),
    derives("genPrivateKey", "s", |machine, given| match given[0].str() {
        "" | "rsa" => random(pem(machine, "RSA PRIVATE KEY", 2349)?),
        "dsa" => random(pem(machine, "DSA PRIVATE KEY", 858)?),
        "ecdsa" => random(pem(machine, "EC PRIVATE KEY", 121)?),
        "ed25519" => random(pem(machine, "PRIVATE KEY", 48)?),
        other => give(format!("Unknown type {other}")),
    }),
    derives("genCA", "si", |machine, _| certificate(machine, None)),
    derives("genCAWithKey", "sis", |machine, given| certificate(machine, given.last())),
    derives("genSelfSignedCert", "saai", |machine, given| for_names(machine, given, None)),
    derives("genSelfSignedCertWithKey", "saais", |machine, given| for_names(machine, given, given.last())),
    derives("genSignedCert", "saaia", |machine, given| for_names(machine, given, None)),
    derives("genSignedCertWithKey", "saaias", |machine, given| for_names(machine, given, given.last())),
    derives("buildCustomCert", "ss", |_, given| {
        let decoded =
            |value: &Value| STANDARD.decode(value.str().trim()).ok().filter(|bytes| bytes.starts_with(b"-----BEGIN"));
        match (decoded(&given[0]), decoded(&given[1])) {
            (Some(certificate), Some(key)) => {
                Ok(Value::object(Certificate(Value::from_bytes(certificate), Value::from_bytes(key))))
            }
            _ => Failure::of_value("it wants a certificate and a key, each as PEM in base 64"),
        }
    }),
    // Helm asks no name server unless it is told to.
    derives("getHostByName", "s", |_, _| give("")),
];

fn random(value: impl Into<Value>) -> Outcome<Value> {
    Ok(value.into().doubted(Doubt::RANDOM))
}

/// A linear congruential generator, of which the high bits are the good ones.
fn roll(machine: &mut Machine) -> u64 {
    machine.dice = machine.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    machine.dice >> 33
}

fn draw(machine: &mut Machine, count: i64, choices: &str) -> Outcome<String> {
    Budget::fit(count.max(0) as usize)?;
    Ok((0..count).map(|_| char::from(choices.as_bytes()[roll(machine) as usize % choices.len()])).collect())
}

fn bcrypt(machine: &mut Machine) -> Outcome<String> {
    Ok(format!("$2a$10${}", draw(machine, 53, ALPHANUMERIC)?))
}

fn pem(machine: &mut Machine, label: &str, bytes: i64) -> Outcome<String> {
    machine.budget.allocate(bytes as usize)?;
    let body = draw(machine, bytes, ALPHANUMERIC)?;
    let lines: String = body.as_bytes().chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    Ok(format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n"))
}

fn for_names(machine: &mut Machine, given: &[Value], key: Option<&Value>) -> Outcome<Value> {
    if given[1..3].iter().any(|names| !names.is_nil() && names.as_list().is_none()) {
        return Failure::of_value("it wants a list of addresses and a list of names");
    }
    certificate(machine, key)
}

fn certificate(machine: &mut Machine, key: Option<&Value>) -> Outcome<Value> {
    let key = key.cloned().map_or_else(|| pem(machine, "RSA PRIVATE KEY", 1191).map(Value::from), Ok)?;
    random(Value::object(Certificate(pem(machine, "CERTIFICATE", 800)?.into(), key)))
}

struct Certificate(Value, Value);

impl Object for Certificate {
    fn type_name(&self) -> &'static str {
        "sprig.certificate"
    }

    fn member(&self, name: &str, _: &[Value], _: &mut Machine) -> Option<Outcome<Value>> {
        self.plain().as_map()?.get(name).map(Ok)
    }

    fn plain(&self) -> Value {
        Map::of([("Cert", self.0.clone()), ("Key", self.1.clone())]).into()
    }
}
