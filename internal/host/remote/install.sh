# shellcheck shell=sh disable=SC2154
# Readies the host, and can be run again. $1 is Claude Code's package.
[ -d /run/systemd/system ] || fail "it does not run systemd"
alone

has() { command -v "$1" >/dev/null; }

packages=
for pair in git:git bwrap:bubblewrap curl:curl update-ca-certificates:ca-certificates; do
	has "${pair%:*}" || packages="$packages ${pair#*:}"
done
has claude || has npm || packages="$packages npm"
if [ -n "$packages" ]; then
	has apt-get || fail "it has no apt-get, and lacks$packages" "install them yourself, and then again"
	tell doing "installing$packages"
	export DEBIAN_FRONTEND=noninteractive
	apt-get update -q >&2
	# shellcheck disable=SC2086
	apt-get install -qy --no-install-recommends -o DPkg::Lock::Timeout=300 $packages >&2
fi
if ! has claude; then
	tell doing "installing $1"
	npm install --global --no-audit --no-fund "$1" >&2
fi

id temper >/dev/null 2>&1 || useradd --system --user-group --home-dir "$home" --shell /usr/sbin/nologin temper
install -d -m 700 -o temper -g temper "$home"
install -d -m 755 "${binary%/*}" "${settings%/*}"

# Each variable that was sent takes the place of the line for it. All else stays as it is.
[ -e "$settings" ] || install -m 600 temper.env "$settings"
(umask 077 && awk -F= '
	FILENAME == "variables" { given[$1] = $0; next }
	$1 in given { $0 = given[$1]; used[$1] }
	{ print }
	END { for (name in given) if (!(name in used)) print given[name] }' variables "$settings" >"$settings.new")
mv "$settings.new" "$settings"
if [ -e app.pem ]; then
	# shellcheck disable=SC2016
	as_temper sh -ec 'umask 077; cat >"$1.new"; cmp -s "$1.new" "$1" && rm "$1.new" || mv --backup=numbered "$1.new" "$1"' sh "$home/app.pem" <app.pem
fi

install -m 644 temper.service "$unit"
systemctl daemon-reload

lacking | while read -r step; do tell step "$step"; done
git version | awk -F'[ .]' '{ exit !($3 > 2 || $4 >= 38) }' || tell step "upgrade git to 2.38 or later"
if ! refusal=$(as_temper bwrap --unshare-all --unshare-user --ro-bind / / --proc /proc --dev /dev true 2>&1); then
	tell step "let bubblewrap make user namespaces, which on Ubuntu takes an AppArmor profile ($(echo "$refusal" | head -n 1))"
fi
[ -n "$(setting ANTHROPIC_API_KEY)" ] || tell step "set ANTHROPIC_API_KEY in $settings"
tell step "have a proxy pass HTTPS for /webhook to port $(port), and close that port to the outside"
tell step "temper host deploy"
