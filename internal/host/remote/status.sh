# shellcheck shell=sh disable=SC2154
installed
tell state "$(property SubState)"
tell since "$(property StateChangeTimestamp)"
tell health "$(health "$(port)" | tr -d '\n')"
