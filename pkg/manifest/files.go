// Package manifest reads Kubernetes manifests as people keep them, and says where each object and each mistake is.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The limits. An alias counts as what it stands for.
const (
	MaxInput    = 64 << 20
	maxDocument = 8 << 20
	maxAliased  = 4 << 20
	maxErrors   = 20
)

// Position is a place in a file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

func (p Position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Document is one object of a kind that Drover knows.
type Document struct {
	Position
	*unstructured.Unstructured
}

// Result is what some files hold.
type Result struct {
	Documents []Document
	// Others counts the objects of other kinds.
	Others int
}

type source struct {
	name string
	data []byte
	// found is true of a file in a directory, which need not be a manifest.
	found bool
}

// Read reads files, directories with all beneath them, and "-" for standard input. It returns all or nothing.
func Read(paths []string, stdin io.Reader) (Result, error) {
	sources, err := load(paths, stdin)
	if err != nil {
		return Result{}, err
	}
	r := &reader{}
	for _, s := range sources {
		r.readFile(s)
	}
	if len(r.errs) > 0 {
		return Result{}, errors.Join(r.errs[:min(len(r.errs), maxErrors)]...)
	}
	return r.Result, nil
}

// load takes in everything before any is parsed, so that too much is refused at once.
func load(paths []string, stdin io.Reader) (sources []source, _ error) {
	left := int64(MaxInput)
	take := func(name string, from io.Reader, found bool) error {
		data, err := io.ReadAll(io.LimitReader(from, left+1))
		if left -= int64(len(data)); left < 0 {
			return fmt.Errorf("%s: the manifests are larger than %d MiB in all. Give fewer at a time", name, MaxInput>>20)
		}
		sources = append(sources, source{name, data, found})
		return err
	}
	seen := map[string]bool{}
	open := func(path string, found bool) error {
		if seen[filepath.Clean(path)] {
			return nil
		}
		seen[filepath.Clean(path)] = true
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return take(path, file, found)
	}
	for _, root := range paths {
		var err error
		switch info, statErr := os.Stat(root); {
		case root == "-":
			err = take("standard input", stdin, false)
		case statErr != nil || !info.IsDir():
			err = open(root, false)
		default:
			// The separator makes the walk follow a root that is a link.
			root += string(filepath.Separator)
			err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				switch hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), "."); {
				case hidden && entry.IsDir():
					return fs.SkipDir
				case err != nil || hidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
					return err
				}
				return open(path, true)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}
