package persist

import (
	"errors"
	"maps"
	"reflect"
	"strings"
)

// Recovered says what Recover loaded.
type Recovered struct {
	Source  Source
	Dropped *Tail // nil unless the log's end was torn
}

// Recover decides what to load, and loads it. It changes nothing unless the load succeeds. It fails
// with a *DamageError, with ErrUncertain, or with an error of the loader's or the disk's.
func (f *Folder) Recover(loader Loader) (Recovered, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.recovered != nil {
		return Recovered{}, errors.New("the data folder has already been recovered")
	}
	s, err := f.survey()
	if err != nil {
		return Recovered{}, err
	}
	source, mustMatchDump, err := f.choose(&s)
	if err != nil {
		return Recovered{}, err
	}
	var digest string
	if mustMatchDump {
		if digest, err = f.digestDump(&s, loader); err != nil {
			return Recovered{}, err
		}
	}
	got := Recovered{Source: source}
	if got.Dropped, err = f.load(&s, source, loader); err != nil {
		return Recovered{}, err
	}
	if mustMatchDump && loader.Digest() != digest {
		return Recovered{}, f.uncertain(&s, "Redis's log and "+f.DumpPath()+" hold different data")
	}
	f.announce(&s, got)
	if err := f.settle(&s, source); err != nil {
		return Recovered{}, err
	}
	f.recovered, f.resumable = &got, true
	return got, nil
}

func (f *Folder) digestDump(s *survey, loader Loader) (string, error) {
	if loader.Digest == nil || loader.Reset == nil {
		return "", f.uncertain(s, f.DumpPath()+" may be newer than Redis's log")
	}
	f.logger.Info("loading both Redis's dump and its log, to see whether they agree")
	if _, err := loadDump(f.fs, f.DumpPath(), loader, true); err != nil {
		return "", f.uncertain(s, err.Error())
	}
	defer loader.Reset()
	return loader.Digest(), nil
}

func (f *Folder) load(s *survey, source Source, loader Loader) (dropped *Tail, err error) {
	var ld *load
	switch source {
	case NoSource:
		return nil, nil
	case FromLog:
		if err = s.logErr; err == nil {
			ld, f.end, err = f.loadLog(s.log, loader)
		}
	case FromRDB:
		ld, err = loadDump(f.fs, f.DumpPath(), loader, false)
	default:
		ld, err = f.loadRedisLog(s.aof(source), loader)
	}
	if err != nil {
		return nil, err
	}
	return ld.tail, nil
}

func (f *Folder) announce(s *survey, got Recovered) {
	if t := got.Dropped; t != nil {
		f.logger.Warn("dropped the torn end of the log", "file", t.Path, "offset", t.Offset, "bytes", t.Bytes)
	}
	if got.Source != FromRDB && s.has(FromRDB) && f.loadFrom != got.Source {
		f.logger.Info("loaded the log, which is no older than the dump; --load-from rdb goes back to the dump", "dump", f.DumpPath())
	}
	if got.Source == NoSource {
		names, _ := f.fs.List(f.dir) // only for a hint
		for _, name := range names {
			if strings.HasSuffix(name, ".rdb") || strings.HasSuffix(name, ".aof") {
				f.logger.Warn("starting empty; to load this file, set dbfilename or appendfilename", "file", f.path(name))
			}
		}
	}
}

// settle finishes what a crash interrupted, and makes the choice of source last.
func (f *Folder) settle(s *survey, source Source) error {
	for _, temp := range []string{f.path(dumpTempName), f.logPath(baseTempName)} {
		if err := ignoreMissing(f.fs.Remove(temp)); err != nil {
			return err
		}
	}
	// A killed process may have renamed files without syncing their folder.
	if err := errors.Join(f.fs.SyncDir(f.dir), ignoreMissing(f.fs.SyncDir(f.logDir()))); err != nil {
		return err
	}
	f.staleAOFs = s.aofs
	switch {
	case source == FromLog:
		return f.adoptLog(s)
	case s.has(FromLog):
		f.manifest = nil
		return f.setAside(f.logDir(), ".replaced")
	case f.hasLog(): // a dump has replaced it
		if err := f.saveManifest(manifest{}); err != nil {
			return err
		}
	}
	if f.manifest != nil {
		f.sweep()
	}
	return nil
}

func (f *Folder) adoptLog(s *survey) error {
	if err := f.settleLog(); err != nil {
		return err
	}
	if err := f.retireAOFs(); err != nil {
		return err
	}
	base, err := f.fs.Stat(f.logPath(s.log.baseName()))
	if err != nil {
		return err
	}
	m := *s.log
	m.BaseModified, m.OlderDumps, m.NewerDumps, m.OlderAOFs = base.ModTime().UnixNano(), m.olderDumpsWith(s.dump...), nil, nil
	if m.Chosen != f.loadFrom {
		m.Chosen = NoSource
	}
	// A server must be able to start on a full disk, so it saves only what it has to.
	touched, putBack := f.withTouches(m), f.dumpWasPutBack(s.log)
	if putBack || !reflect.DeepEqual(&m, s.log) {
		if err := f.saveManifest(touched); err != nil {
			return err
		}
	} else if !maps.Equal(touched.Touches, m.Touches) {
		_ = f.saveManifest(touched) // the old one is as valid
	}
	f.sweep()
	return nil
}
