"""Certificates, and the public half of RSA, for the fake GitHub."""

import base64
import hashlib
import json
import os
import subprocess
from pathlib import Path


def openssl(*arguments, data=b""):
    return subprocess.run(
        ["openssl", *arguments], input=data, capture_output=True, check=True
    ).stdout


def make_certificate(names):
    """Writes root.pem, which is its own authority, and key.pem into the current folder."""
    Path("openssl.cnf").write_text(
        "[req]\ndistinguished_name = name\nx509_extensions = more\n[name]\n"
        f"[more]\nbasicConstraints = CA:TRUE\nsubjectAltName = {','.join(names)}\n"
    )
    request = "req -config openssl.cnf -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(*f"{request} -days 2 -subj /CN=fake -keyout key.pem -out root.pem".split())


def encode(data):
    return base64.b64encode(data).decode()


def decode(text):
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


def masked(data, seed):
    """XOR with MGF1 over SHA-256."""
    mask = b"".join(hashlib.sha256(seed + i.to_bytes(4, "big")).digest() for i in range(8))
    return bytes(a ^ b for a, b in zip(data, mask))


class PublicKey:
    def __init__(self, modulus, exponent):
        self.numbers = [int.from_bytes(decode(part), "big") for part in (exponent, modulus)]

    def apply(self, block):
        return pow(int.from_bytes(block, "big"), *self.numbers).to_bytes(256, "big")

    def has_signed(self, token):
        """Whether a JWT's PS256 signature is this key's."""
        text, signature = token.rsplit(".", 1)
        block = self.apply(decode(signature))
        digest = block[-33:-1]
        salt = masked(block[:-33], digest)[-32:]
        return (
            digest
            == hashlib.sha256(bytes(8) + hashlib.sha256(text.encode()).digest() + salt).digest()
        )

    def encrypt(self, secret):
        """With OAEP over SHA-256."""
        seed = os.urandom(32)
        data = masked(hashlib.sha256().digest() + (b"\1" + secret).rjust(191, b"\0"), seed)
        return self.apply(b"\0" + masked(seed, data) + data)


def claims_of(token):
    return json.loads(decode(token.split(".")[1]))


def encrypt_aes(text, key, iv):
    return openssl("enc", "-aes-256-cbc", "-K", key.hex(), "-iv", iv.hex(), data=text.encode())
