//go:build !tools

package forge

const openAPI = ""
