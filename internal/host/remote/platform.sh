# shellcheck shell=sh
# Tells the processor by Go's name for it.
installed
tell arch "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/; s/^armv.*/arm/; s/i.86/386/; s/loongarch64/loong64/')"
