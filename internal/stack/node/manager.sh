# Puts a package manager into $folder/bin, unless the one on PATH will do. $program is its name, $package what the
# registry calls the wanted version, and the function accepts tells whether a version will do.
mkdir -p "$folder" || exit

# Corepack and pnpm would switch to a copy in their own caches, which other checkouts may lack.
installed=$(COREPACK_ENABLE_NETWORK=0 npm_config_manage_package_manager_versions=false \
	pnpm_config_pm_on_fail=ignore "$program" --version 2>/dev/null)
if accepts "$installed"; then
	exit 0
fi

# From this folder, npm reads only the user's settings, and not the project's.
if ! (cd "$folder" && npm install --global --prefix . --no-audit --no-fund --no-update-notifier "$package"); then
	echo "$package could not be fetched, and PATH has ${installed:-no such program}"
	exit 127
fi
if ! "$folder/bin/$program" --version >"$folder/version" 2>&1; then
	head -n 8 "$folder/version"
	echo "$package does not run here, with Node.js $(node --version)"
	exit 127
fi
