"""OpenAI's audio API on loopback, for WAV alone: espeak-ng speaks, and Whisper hears. It prints its URL when ready."""

import io
import json
import subprocess
import wave
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL = "openai/whisper-tiny"
RATE = 16_000
VOICES = [{"id": "en-us", "language": "en-US"}, {"id": "fr", "language": "fr"}]

processor = WhisperProcessor.from_pretrained(MODEL)
whisper = WhisperForConditionalGeneration.from_pretrained(MODEL)


def hear(audio, language):
    with wave.open(io.BytesIO(audio)) as file:
        rate, samples = file.getframerate(), np.frombuffer(file.readframes(RATE * 60), np.int16) / 2**15
    samples = np.interp(np.arange(0, len(samples), rate / RATE), np.arange(len(samples)), samples)
    features = processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
    return processor.batch_decode(whisper.generate(features, language=language), skip_special_tokens=True)[0]


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body):
        is_audio = isinstance(body, bytes)
        self.send_response(status)
        self.send_header("content-type", "audio/wav" if is_audio else "application/json")
        self.end_headers()
        self.wfile.write(body if is_audio else json.dumps(body).encode())

    def do_GET(self):
        self.answer(*((200, {"voices": VOICES}) if self.path == "/v1/audio/voices" else (404, {})))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/v1/audio/speech":
            asked = json.loads(body)
            if asked["voice"] not in [voice["id"] for voice in VOICES]:
                return self.answer(400, {"error": {"message": "Unknown voice"}})
            command = ["espeak-ng", "--stdout", "--stdin", "-s", "140", "-v", asked["voice"]]
            return self.answer(200, subprocess.check_output(command, input=asked["input"].encode()))
        head = f"content-type: {self.headers['content-type']}\r\n\r\n".encode()
        parts = BytesParser(policy=policy.HTTP).parsebytes(head + body).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}
        self.answer(200, {"text": hear(form["file"], form.get("language", b"").decode() or None)})


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
