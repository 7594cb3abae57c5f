package project

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// longestKey is S3's limit on an object's key.
const longestKey = 1024

// locate returns the file that a nested stack's location means. The last of the trail is the parent's file.
func (n *nester) locate(location, assetPath string, trail []string) (string, error) {
	folder := filepath.Dir(trail[len(trail)-1])
	if !strings.Contains(location, "://") && !strings.Contains(location, "${") {
		return existing(beside(folder, location))
	}
	location = withoutQuery(location)
	key := knownTail(location)
	if plain, err := url.PathUnescape(key); err == nil {
		key = plain
	}
	if file := n.assets[path.Base(key)]; file != "" {
		return existing(file)
	}
	if assetPath != "" {
		return existing(beside(folder, assetPath))
	}
	matches := endings(folder, key)
	// main.yml may well nest .../network/main.yml, and does not mean itself by that.
	if others := slices.DeleteFunc(slices.Clone(matches), func(file string) bool { return indexOfFile(trail, file) >= 0 }); len(others) > 0 {
		matches = others
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("%s could be %s: write the local path in place of the URL, or move the other away", location, strings.Join(matches, " or "))
	case !strings.Contains(key, "/") && knownTail(location) != location:
		return "", fmt.Errorf("no file is known for %s, whose name only a deployment can tell: set the parameter with -p, or write a local path", location)
	}
	return "", fmt.Errorf("no file under %s matches %s, and nothing is fetched: save the template as %s, or write its local path in place of the URL",
		folder, location, filepath.Join(folder, path.Base(key)))
}

// withoutQuery drops a version, and the signature of a presigned URL, which no message may show.
func withoutQuery(location string) string {
	location, _, _ = strings.Cut(location, "?")
	return location
}

// knownTail returns what follows the last part that only a deployment can tell.
func knownTail(location string) string { return location[strings.LastIndex(location, "}")+1:] }

// endings returns the files under a folder whose paths a key ends with, in whole parts.
func endings(folder, key string) []string {
	var files []string
	for more := true; more; _, key, more = strings.Cut(key, "/") {
		if len(key) > longestKey || !filepath.IsLocal(key) {
			continue
		}
		if file, err := existing(filepath.Join(folder, key)); err == nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

func beside(folder, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(folder, file)
}

// existing refuses all but an ordinary file: reading a pipe or a device might never end.
func existing(file string) (string, error) {
	info, err := os.Stat(file)
	switch {
	case os.IsNotExist(err):
		return "", fmt.Errorf("there is no file %s", file)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", file)
	}
	return file, nil
}
