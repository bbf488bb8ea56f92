package persist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sorreldb/sorrel/internal/vfs"
)

const (
	logDirName    = "sorrel-log"
	lockName      = "sorrel.lock"
	manifestName  = "manifest"
	tempSuffix    = ".sorrel-tmp"
	segmentFormat = "%08d.log"
	baseFormat    = "%08d-at-%d.rdb" // salvage reads the position from here if the manifest is lost
)

// manifest says which files make up the log, and what is known of the other data in the folder. One
// without segments says that there is no log.
type manifest struct {
	Format       int     `json:"format"`
	LogID        uint64  `json:"log_id,omitempty"`
	Segments     []int64 `json:"segments,omitempty"` // the base has the number of the first
	BasePosition int64   `json:"base_position,omitempty"`
	// BaseModified shows whether the folder has been copied, which changes every file's time.
	BaseModified int64 `json:"base_modified,omitempty"`
	// OlderDumps are the versions of dump.rdb that hold nothing newer than the log.
	OlderDumps []fingerprint `json:"older_dumps,omitempty"`
	// NewerDumps were saved with the log off. Once one is in place, the log is stale.
	NewerDumps []fingerprint `json:"newer_dumps,omitempty"`
	// Touches, by file name, show a dump that was put back with its modification time preserved.
	Touches map[string]vfs.Touch `json:"touches,omitempty"`
	// OlderAOFs are Redis's logs, which have been imported and are about to be renamed aside.
	OlderAOFs []fingerprint `json:"older_aofs,omitempty"`
	// Chosen is the load-from setting that began this log, for as long as every start repeats it.
	Chosen Source `json:"chosen,omitempty"`
}

func (m *manifest) hasLog() bool { return len(m.Segments) > 0 }

func (m *manifest) baseName() string { return fmt.Sprintf(baseFormat, m.Segments[0], m.BasePosition) }

// olderDumpsWith returns OlderDumps with the given files in place of any of the same name. Other
// names stay, since dbfilename can be changed for a while to take a backup.
func (m *manifest) olderDumpsWith(current ...fingerprint) []fingerprint {
	const maxNames = 64
	dumps := slices.Clone(m.OlderDumps)
	for _, p := range current {
		dumps = append(slices.DeleteFunc(dumps, func(old fingerprint) bool { return old.Name == p.Name }), p)
	}
	if len(dumps) > maxNames {
		dumps = slices.Delete(dumps, 1, 2) // the first is the likeliest to be the configured name
	}
	return dumps
}

func segmentName(number int64) string { return fmt.Sprintf(segmentFormat, number) }

func isLogFile(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".rdb")
}

func checksumLine(p []byte) []byte { return fmt.Appendf(nil, "\n%08x\n", crc32c(0, p)) }

// readManifest returns nil if the folder has never had a log.
func readManifest(fsys vfs.FS, logDir string) (*manifest, error) {
	path := filepath.Join(logDir, manifestName)
	text, err := readSmallFile(fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		// A manifest is written before any other file, so this is not the work of a crash.
		names, err := fsys.List(logDir)
		if slices.ContainsFunc(names, isLogFile) {
			return nil, &DamageError{path, 0, errors.New("the file is missing")}
		}
		return nil, ignoreMissing(err)
	}
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(text, []byte("\n"))
	var m manifest
	if !bytes.Equal(text[len(line):], checksumLine(line)) {
		return nil, &DamageError{path, 0, errors.New("wrong checksum")}
	}
	if err = json.Unmarshal(line, &m); m.Format != FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, where this Sorrel reads %d", path, m.Format, FormatVersion)
	}
	if err != nil {
		return nil, &DamageError{path, 0, err}
	}
	return &m, nil
}

// saveManifest replaces the manifest. After an error the disk may have either one, so the caller
// must leave both valid. f.manifest is always the one that a killed process would leave.
func (f *Folder) saveManifest(m manifest) error {
	m.Format = FormatVersion
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	path := f.logPath(manifestName)
	if err := vfs.Replace(f.fs, path, path+tempSuffix, append(line, checksumLine(line)...)); err != nil {
		return err
	}
	f.manifest = &m
	return f.fs.SyncDir(f.logDir())
}

// sweep deletes the log files that nothing needs. The manifest must be durable.
func (f *Folder) sweep() {
	keep := map[string]bool{}
	if f.manifest.hasLog() {
		keep[f.manifest.baseName()] = true
	}
	for _, number := range f.manifest.Segments {
		keep[segmentName(number)] = true
	}
	if f.log != nil {
		for _, number := range f.log.segmentNumbers() {
			keep[segmentName(number)] = true
		}
	}
	names, err := f.fs.List(f.logDir())
	for _, name := range names {
		if isLogFile(name) && !keep[name] {
			err = errors.Join(err, f.fs.Remove(f.logPath(name)))
		}
	}
	if err != nil {
		f.logger.Warn("could not delete old log files", "error", err)
	}
}
