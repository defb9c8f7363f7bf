package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/store"
)

// packer writes one pack.
type packer struct {
	store         *store.Store
	folder        *folder
	manifest      manifest
	compressAbove int64

	builder          *summary.Builder
	records, configs *packFile
	tables           map[ledger.Kind]*packFile
	row              csvLine

	progress    func(done, total int64)
	done, total int64
}

// source is a log as it stood when the pack was begun.
type source struct {
	head *ledger.Head
	// finished holds the ids of rows that it must be found to hold.
	finished map[ledger.Kind][]int64
}

func (p *packer) write(ctx context.Context, logs []string) (*summary.Summary, error) {
	signer, err := p.store.Signer()
	if err != nil {
		return nil, err
	}
	sources, err := p.closeLogs(ctx, logs)
	if err != nil {
		return nil, err
	}
	if err := p.createFiles(ctx); err != nil {
		return nil, err
	}
	var checkpoints []byte
	for i, src := range sources {
		if err := p.writeLog(ctx, src); err != nil {
			return nil, err
		}
		signed, err := signer.Sign(ledger.Checkpoint{Log: src.head.Log, Tree: src.head.Closed.Tree(), At: p.manifest.Made}.Text())
		if err != nil {
			return nil, err
		}
		checkpoints, sources[i] = append(checkpoints, signed...), source{}
	}

	sum := p.builder.Summary()
	if p.manifest.Untested, err = untested(ctx, p.store, sum.Targets); err != nil {
		return nil, err
	}
	files, err := documents(&p.manifest, sum, signer.PublicKey())
	if err != nil {
		return nil, err
	}
	maps.Copy(files, summaryTables(sum))
	files[checkpointsFile] = checkpoints
	if files[summaryFile], err = indented(sum); err != nil {
		return nil, err
	}
	for name, data := range files {
		if err := p.folder.write(name, data); err != nil {
			return nil, err
		}
	}
	p.manifest.Files = p.folder.hashes
	signed, err := p.manifest.sign(signer)
	if err != nil {
		return nil, err
	}
	return sum, p.folder.write(manifestFile, signed)
}

// closeLogs enters what is queued, ends each log with a page, and counts the work.
func (p *packer) closeLogs(ctx context.Context, logs []string) (sources []source, err error) {
	from, end := p.manifest.From, p.manifest.End()
	sources = make([]source, len(logs))
	for i, log := range logs {
		if sources[i].finished, err = p.store.FinishedRows(ctx, log, from, end); err != nil {
			return nil, err
		}
	}
	// An altered log matters only if it is one of the pack's, and CloseLog tells.
	if err := p.store.Sequence(ctx); err != nil && !errors.Is(err, store.ErrAltered) {
		return nil, err
	}
	for i, log := range logs {
		if sources[i].head, err = p.store.CloseLog(ctx, log); err != nil {
			return nil, err
		}
		pages, err := p.store.LedgerPages(ctx, sources[i].head)
		if err != nil {
			return nil, err
		}
		for _, page := range pages {
			if page.Touches(from, end) {
				p.total += page.Records
			}
		}
	}
	p.manifest.Compressed = p.total > p.compressAbove
	return sources, nil
}

func (p *packer) createFiles(ctx context.Context) (err error) {
	if p.records, err = p.folder.create(p.manifest.bulk(recordsFile)); err != nil {
		return err
	}
	if p.configs, err = p.folder.create(configsFile); err != nil {
		return err
	}
	p.tables = map[ledger.Kind]*packFile{}
	for _, kind := range ledger.Kinds() {
		if p.tables[kind], err = p.folder.create(p.manifest.bulk(tableOf(kind))); err != nil {
			return err
		}
		if _, err := p.tables[kind].Write(csvHeader(kind.New())); err != nil {
			return err
		}
	}
	// The summary asks once for each config of a log, and no two logs share one.
	p.builder = summary.NewBuilder(p.manifest.Scope, func(c ledger.Config) ([]byte, error) {
		text, err := p.store.SnapshotText(ctx, c.SnapshotID)
		if err != nil {
			return nil, err
		}
		return []byte(text), p.configs.line([]byte(text))
	})
	return nil
}

func (p *packer) jsonLine(v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return p.records.line(line)
}
