package document

func (d *Document) method() {
	d.add(paragraph("Many customers share the machines behind an AI service. A fault there can put one customer's text into another's "+
		"reply, and the reply still looks normal. Crosstalk looks for that from outside, as an ordinary customer would, with made-up text only."),
		facts{
			{"Target", "One AI model at one address."},
			{"Tenant", "One test account on a target."},
			{"Marker", "A made-up secret that cannot be guessed. It belongs to one probe."},
			{"Probe", "One request, which plants a marker, and its reply, which is searched for all the others' markers."},
			{"Round", "A set of probes. Short rounds use short prompts and run often. Deep rounds go up to the model's limit and past it."},
			{"Token", "The unit of a prompt's length: about three quarters of a word. 1k is a thousand and 1M a million."},
			{"Leak", "The reply held another probe's marker."},
			{"Suspect", "The reply showed a warning sign, such as not answering its own easy question. A single one may be the model's slip."},
			{"Blind", "The probe or round could not have seen a leak, as when the service was down. It never counts as clean."},
			{"Clean", "The probe could have seen a leak, and saw none."},
			{"Coverage", "The share of scheduled rounds that ran and could have seen a leak."},
		})
}

func (d *Document) checking() {
	keyIsIn := "in the summary"
	if d.src.Format == 0 {
		keyIsIn = "on the first page"
	}
	d.add(paragraph("This report comes in a folder with every record behind it. Each record entered a signed, append-only log soon after it "+
		"was made. To check the folder, with no access to the operator's systems, run:"),
		facts{{"Command", "crosstalk verify FOLDER --key KEY --checkpoint EARLIER"}},
		bullets{
			"Get KEY from the operator by another route, and compare it with the one " + keyIsIn + ".",
			"The check fails if a byte, a record or a file was changed, removed, added or reordered, if a record of the period was left out, " +
				"or if the totals disagree with the records.",
			"EARLIER is optional: checkpoints that someone other than the operator has kept, such as checkpoints.txt from an earlier pack. " +
				"With them, not even the key's holder can have rewritten what they cover.",
			"No check can show that the operator pointed Crosstalk at the real service, or ran it unmodified. Compare section 11 with your own sources.",
		},
		facts{
			{"CSV files", "rounds, probes, findings, events, incidents and gaps: the period's whole population, for sampling."},
			{"summary.json", "Every figure in this report."},
			{"records.jsonl", "The logs' records, as they were signed. They hold no reply text and no secret."},
			{"configs.jsonl", "Each configuration in full, without its secrets."},
			{"Signatures", "manifest.txt lists every file's hash, and checkpoints.txt every log's."},
		})
}
