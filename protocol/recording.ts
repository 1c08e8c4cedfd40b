/** The longest recording that a chat makes. As 16 kHz WAV it is under 10 MB. */
export const MAX_RECORDING_SECONDS = 300;
