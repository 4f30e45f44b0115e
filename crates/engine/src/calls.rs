//! Anki's calls by name, built from the definitions of whichever release is running.

use std::collections::HashMap;

use cardwright_core::{Context, Error, Result};
use prost::Message;
use prost_reflect::prost_types::FileDescriptorSet;
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::{
    DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor, SerializeOptions,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Version;

pub struct Calls {
    version: Version,
    pool: DescriptorPool,
    methods: HashMap<String, MethodDescriptor>,
}

impl Calls {
    pub fn new(version: Version, descriptors: &[u8]) -> Result<Self> {
        const READ: &str = "read Anki's list of calls";
        let mut files = FileDescriptorSet::decode(descriptors).could_not(READ)?;
        leave_queued_states_encoded(&mut files);
        let pool = DescriptorPool::from_file_descriptor_set(files).could_not(READ)?;
        let mut methods = HashMap::new();
        for service in pool.services() {
            // These two are not the desktop engine's, and reuse some of its names.
            if !matches!(service.package_name(), "anki.frontend" | "anki.ankidroid") {
                methods.extend(service.methods().map(|method| (method.name().to_owned(), method)));
            }
        }
        Ok(Self { version, pool, methods })
    }

    pub fn supports(&self, name: &str) -> bool {
        self.methods.contains_key(name)
    }

    pub fn has_field(&self, message: &str, field: &str) -> bool {
        let mut messages = self.pool.all_messages();
        messages.any(|found| found.name() == message && found.get_field_by_name(field).is_some())
    }

    /// The payload of a call's frame.
    pub fn encode(&self, name: &str, request: Value) -> Result<Vec<u8>> {
        let message =
            DynamicMessage::deserialize(self.method(name)?.input(), request).map_err(|error| {
                Error::invalid(format!("Anki {} cannot take this {name}: {error}", self.version))
            })?;
        let mut payload = payload(name, &[]);
        message.encode(&mut payload).map_err(Error::internal)?;
        Ok(payload)
    }

    pub fn decode<T: DeserializeOwned>(&self, name: &str, response: &[u8]) -> Result<T> {
        // A caller that asks for `()` does not pay for decoding.
        if size_of::<T>() == 0
            && let Ok(nothing) = T::deserialize(Value::Null)
        {
            return Ok(nothing);
        }
        read(self.method(name)?.output(), response).map_err(|error| error.about(name))
    }

    /// `name` is a message's full one, such as `anki.decks.Deck.Common`.
    pub fn decode_message<T: DeserializeOwned>(&self, name: &str, bytes: &[u8]) -> Result<T> {
        let missing = || Error::unavailable(format!("Anki {} has no {name}.", self.version));
        read(self.pool.get_message_by_name(name).ok_or_else(missing)?, bytes)
    }

    fn method(&self, name: &str) -> Result<&MethodDescriptor> {
        self.methods.get(name).ok_or_else(|| {
            Error::unavailable(format!("Anki {} cannot do {name}. Update Anki.", self.version))
        })
    }
}

pub fn payload(name: &str, request: &[u8]) -> Vec<u8> {
    [name.as_bytes(), b" ", request].concat()
}

/// They are most of a queue, and are mostly just handed back to Anki.
fn leave_queued_states_encoded(files: &mut FileDescriptorSet) {
    let messages = files.file.iter_mut().flat_map(|file| &mut file.message_type);
    let queue = messages.filter(|message| message.name() == "QueuedCards");
    let fields = queue.flat_map(|queue| &mut queue.nested_type).flat_map(|card| &mut card.field);
    for field in fields.filter(|field| matches!(field.name(), "states" | "context")) {
        field.set_type(Type::Bytes);
        field.type_name = None;
    }
}

fn read<T: DeserializeOwned>(shape: MessageDescriptor, bytes: &[u8]) -> Result<T> {
    let message = DynamicMessage::decode(shape, bytes).could_not("read Anki's answer")?;
    let options = SerializeOptions::new()
        .use_proto_field_name(true)
        .use_enum_numbers(true)
        .stringify_64_bit_integers(false)
        .skip_default_fields(false);
    // Text is cheaper than a tree of values, and keeps a 32-bit 0.9 as 0.9.
    let mut json = Vec::with_capacity(bytes.len() * 2);
    message.serialize_with_options(&mut serde_json::Serializer::new(&mut json), &options)?;
    Ok(serde_json::from_slice(&json)?)
}
