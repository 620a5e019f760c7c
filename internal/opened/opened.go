// Package opened observes which files a program opens, also in a sandbox, without slowing it down.
package opened
