BEGIN TRANSACTION;
CREATE TABLE accounts (
	name VARCHAR NOT NULL, 
	owner VARCHAR, 
	state VARCHAR NOT NULL, 
	detail VARCHAR NOT NULL, 
	first_heard FLOAT, 
	heard_until FLOAT, 
	PRIMARY KEY (name)
);
INSERT INTO "accounts" VALUES('web','y9cazuahkea4','connected','',1798230650.189,1798230650.189);
INSERT INTO "accounts" VALUES('telegram','y9cazuahkea4','connecting','',1798230650.189,1798230650.189);
CREATE TABLE adaptations (
	call VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	trait VARCHAR NOT NULL, 
	delta FLOAT NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (call)
);
CREATE TABLE admissions (
	seed VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	admitted_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, person)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
CREATE TABLE approvals (
	id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	subject VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tool VARCHAR, 
	arguments TEXT NOT NULL, 
	request TEXT NOT NULL, 
	grounds TEXT NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	escalated_to VARCHAR, 
	requesters TEXT NOT NULL, 
	editor TEXT, 
	votes TEXT NOT NULL, 
	closed_by TEXT, 
	note VARCHAR, 
	outcome VARCHAR, 
	created_at FLOAT NOT NULL, 
	expires_at FLOAT, 
	due_at FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('jq0xrzn3ux','call','pending',1,1,'b2c5983667c31f16128695f93b6b349428636f23e559213c776ef3d9219ac402','shop','shop telegram:-1002000000001','telegram:user:5000000003','refund','{"order":17,"amount":20.0}','{"requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","message":"please tag1x","link":"https://t.me/c/2000000001/4","speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"untrusted":false,"suspicious":false,"given_address":null}','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true,"composite":false}','shop',NULL,'[]',NULL,'[]',NULL,NULL,NULL,1798230650.189,1798317050.189,1798317050.189);
CREATE TABLE audit (
	seq INTEGER NOT NULL, 
	at VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	seed VARCHAR, 
	actor VARCHAR, 
	details TEXT NOT NULL, 
	text_hash VARCHAR, 
	previous VARCHAR NOT NULL, 
	hash VARCHAR NOT NULL, 
	signature VARCHAR NOT NULL, about VARCHAR, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,'2026-12-25T20:30:50.189Z','config.changed',NULL,NULL,'{"digest":"66979374f16e04af613514a8d0e07e75e690dd09a50c9fba9c0dfee5fc807d50","seeds":["shop"]}',NULL,'0000000000000000000000000000000000000000000000000000000000000000','4c2561bed36580880ea9dc7fe3d7f911e5aff64225b5dfb09a26ec5e468292c8','ae12b254b725bedba016133d6a2988beb5b4a56463d2b7024525ea72c8ba6f6dcebbe9d57d8cceaaea1f665a27e56e5a5f146ba83c4492b9396f7930e2b46607',NULL);
INSERT INTO "audit" VALUES(2,'2026-12-25T20:30:50.189Z','message','shop','telegram:user:5000000003','{"turn":"j2anw789xg934nsp","address":"telegram:-1002000000001"}','e285a0c846cded55028e503848e43f7a2f9bae54516d82616e3309dabd6a745b','4c2561bed36580880ea9dc7fe3d7f911e5aff64225b5dfb09a26ec5e468292c8','060565fe2fb18067614c0b01a3eee62da0da2595ad67cb0858b1ea4b11eae24f','3277caadb788693250fd2b9399ea4e07ad25f693e07603fe7552a3e06984c0df9ebcb5268266c5d893393229217e91495c37e6718d1c566405a835e5fc565f05','j2anw789xg934nsp');
INSERT INTO "audit" VALUES(3,'2026-12-25T20:30:50.189Z','answer','shop',NULL,'{"turn":"j2anw789xg934nsp","address":"telegram:-1002000000001"}','a267bab234d2e1d2cb0b7a279a3b18b36bd9929446e6cc0860194482e8cb7bc8','060565fe2fb18067614c0b01a3eee62da0da2595ad67cb0858b1ea4b11eae24f','a4e548450b67c64396eb5ddde0a6b69046bdc5af0846566be4a1ed6ef2b1f46a','26b650964f01c0029066c4f87fe64dde94b490e686b434c18da9fbf1e0fdd0ac21e3773d9d3ed288460e8adda104a47f227e805c7bed991988ac9bd88b39a10b','j2anw789xg934nsp');
INSERT INTO "audit" VALUES(4,'2026-12-25T20:30:50.189Z','message','shop','telegram:user:5000000003','{"turn":"fprbq5eyg39bkm0v","address":"telegram:-1002000000001"}','46e8767e63ba27796e2e4ca7a312451c8a234c3908ce01912e31c3df2e4e12e0','a4e548450b67c64396eb5ddde0a6b69046bdc5af0846566be4a1ed6ef2b1f46a','3d49d9b2d02bef580b5fba9fb6352c7bd0ce365b17671c47d6d0b6b587f8b3e4','06edacb803b92c34ad1ddcc4110cbdaa3c15c7ccd43e7151d63fe485b0f871a4528de0ad2112248feb30f0bb5cf2dcc56e4cabb5c7762e7bad686038ee8ed90e','fprbq5eyg39bkm0v');
INSERT INTO "audit" VALUES(5,'2026-12-25T20:30:50.189Z','verdict','shop','telegram:user:5000000003','{"call":"fprbq5eyg39bkm0v-0","tool":"refund","tier":3,"reasons":["It has the capability financial."]}','91cd4d55ce24daf95c26d959498b192c1d3171cdd18325cb0c6610c5c9e63f7b','3d49d9b2d02bef580b5fba9fb6352c7bd0ce365b17671c47d6d0b6b587f8b3e4','50b07b208045cd7ca86175824294e24a62e07e0ebb9b9ca9cb3fab72212aa150','d5b5329acc6470966c5475c4d3c9c94b8de4f51adf526cec273f12bc930fcb1b3f847078b1b40b5f554efbcf657f60a68a1eb4ab4ff702d1d56fc2eae4ef120f','fprbq5eyg39bkm0v');
INSERT INTO "audit" VALUES(6,'2026-12-25T20:30:50.189Z','approval.opened','shop','telegram:user:5000000003','{"approval":"jq0xrzn3ux","revision":1,"tool":"refund","kind":"call","reviewers":"shop"}','229a398ba096e963526a9fcea92e0dcd66a886c361723be01045f4cecdd63236','50b07b208045cd7ca86175824294e24a62e07e0ebb9b9ca9cb3fab72212aa150','dc585ec6ea683539d414885a7d2f70163ab62976c79751f532908667418ec55e','ebb4dea2fffca61bc9d24a505558bb0df2c923146aa99d982c9590f303be7b57ad16197b453c705824aa2e9d846bfc5f568c46e80e540961d2aae91e157a2b0b','jq0xrzn3ux');
CREATE TABLE audit_texts (
	seq INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	salt VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_texts" VALUES(2,'telegram:user:5000000003','ffb8b5271c37ce2229016a1cdcc858d8','my cat is called Pickle tag0x');
INSERT INTO "audit_texts" VALUES(3,'telegram:user:5000000003','fe0a483670808ee272ec73cfe88ee14f','{"outputId":"eff0fd6e-f4b3-42ed-a571-118fb6d9e9dd","seedId":"shop","timestamp":"2026-12-25T20:30:50.189Z","content":"done tag0x","intentChain":[{"stepId":"304d8992-f066-4b2b-b94b-b9902d4b9355","timestamp":"2026-12-25T20:30:50.189Z","action":"USER_INPUT","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"6b038cbb-0756-4959-b3f0-bf4483a1a0e9","timestamp":"2026-12-25T20:30:50.189Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"patterns","securityFlags":[]},{"stepId":"0b2634e2-b155-48ef-bda1-b3cb515b267e","timestamp":"2026-12-25T20:30:50.189Z","action":"FINAL_OUTPUT","inputHash":"","outputHash":"f6044ecb556e99477bcffe839d73da5589d05c0e9f5c4a9dc42a16a6d521c961","modelUsed":"openai/fake","securityFlags":[]}],"signature":"25e5062b91dbb828c25bad496ef0b4743c392717324b382cc8ae5bc7b8f6f45a","verificationHash":"76307732a4e4b31d14ce913a0991c11a6fb7c05951b36218e2e358a7f860d28e"}');
INSERT INTO "audit_texts" VALUES(4,'telegram:user:5000000003','1efc49297899dab10f51d81fad1c008c','please tag1x');
INSERT INTO "audit_texts" VALUES(5,'telegram:user:5000000003','066647bc0bf9d4d68c115763e71eefbf','{"order": 17, "amount": 20.0}');
INSERT INTO "audit_texts" VALUES(6,'telegram:user:5000000003','479552d8a8db9fa9b85bf0123629b8b7','{"order": 17, "amount": 20.0}');
CREATE TABLE calls (
	id VARCHAR NOT NULL, 
	turn VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	arguments TEXT NOT NULL, 
	tier INTEGER NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	grounds TEXT NOT NULL, 
	approval VARCHAR, 
	started_at FLOAT, 
	result TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "calls" VALUES('fprbq5eyg39bkm0v-0','fprbq5eyg39bkm0v','telegram:user:5000000003','refund','{"order":17,"amount":20.0}',3,'shop','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true,"composite":false}','jq0xrzn3ux',NULL,NULL);
CREATE TABLE collections (
	name VARCHAR NOT NULL, 
	added INTEGER NOT NULL, 
	removed INTEGER NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE console_messages (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	from_person BOOLEAN NOT NULL, 
	content TEXT, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE conversations (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	account VARCHAR NOT NULL, 
	place TEXT NOT NULL, 
	counter INTEGER NOT NULL, 
	cleared INTEGER NOT NULL, 
	bot_streak INTEGER NOT NULL, 
	first_sent_at FLOAT NOT NULL, 
	last_sent_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "conversations" VALUES('shop telegram:-1002000000001','shop','telegram','{"channel":"-1002000000001","thread":null,"peer":null,"private":false}',2,0,0,1798230658.0,1798230659.0);
CREATE TABLE documents (
	seed VARCHAR NOT NULL, 
	file VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	PRIMARY KEY (seed, file)
);
CREATE TABLE flags (
	seed VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	flagged_by VARCHAR NOT NULL, 
	flagged_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, tool)
);
CREATE TABLE forged_tools (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	tenant VARCHAR, 
	conversation VARCHAR, 
	position INTEGER NOT NULL, 
	call VARCHAR, 
	origin VARCHAR NOT NULL, 
	definition TEXT NOT NULL, 
	verdicts TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	active BOOLEAN NOT NULL, 
	holder VARCHAR, 
	share VARCHAR, 
	uses INTEGER NOT NULL, 
	successes INTEGER NOT NULL, 
	seconds FLOAT NOT NULL, 
	last_used_at FLOAT, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE grants (
	id INTEGER NOT NULL, 
	conversation VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	rule VARCHAR NOT NULL, 
	reviewers VARCHAR NOT NULL, 
	granted_by TEXT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE hook_deliveries (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name, "key")
);
CREATE TABLE imprints (
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, person, "key")
);
CREATE TABLE inbox (
	"key" VARCHAR NOT NULL, 
	received_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "inbox" VALUES('telegram -1002000000001 2',1798230650.189);
INSERT INTO "inbox" VALUES('telegram -1002000000001 4',1798230650.189);
CREATE TABLE memories (
	id VARCHAR NOT NULL, 
	collection VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	shelf VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	seed VARCHAR NOT NULL, 
	scope VARCHAR NOT NULL, 
	address VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	speakers TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	source VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	strength FLOAT NOT NULL, 
	recalled_at FLOAT, 
	mood TEXT, 
	drift FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE moods (
	conversation VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	valence FLOAT NOT NULL, 
	arousal FLOAT NOT NULL, 
	dominance FLOAT NOT NULL, 
	ticks INTEGER NOT NULL, 
	manner VARCHAR, 
	decayed_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, seed)
);
CREATE TABLE notes (
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "notes" VALUES('audit:public_key','6f5b34058158191e3d0c83eb6a32e4663fd582db91c78dba41270adc4c4ef75f');
INSERT INTO "notes" VALUES('config digest','66979374f16e04af613514a8d0e07e75e690dd09a50c9fba9c0dfee5fc807d50');
CREATE TABLE observations (
	seed VARCHAR NOT NULL, 
	event VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	person VARCHAR, 
	at FLOAT NOT NULL, 
	urge FLOAT NOT NULL, 
	outcome VARCHAR NOT NULL, 
	turn VARCHAR, 
	ended_at FLOAT, 
	PRIMARY KEY (seed, event)
);
CREATE TABLE occurrences (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	due_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name, due_at)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	account VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	place TEXT NOT NULL, 
	topic VARCHAR, 
	seed VARCHAR, 
	person VARCHAR, 
	content TEXT NOT NULL, 
	draft BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	status VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	receipts TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	error VARCHAR, 
	asked_at FLOAT, 
	created_at FLOAT NOT NULL, 
	due_since FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null,"private":false}','turn:j2anw789xg934nsp:1','shop','telegram:user:5000000003','{"kind":"reply","markdown":"done tag0x","links":null,"unfinished":false,"activity":null,"asked":{"message":"2","user":"5000000003"}}',0,1,'sent','7n9486vujcvzgckp','[{"message":"3","digest":"20959853b4b3661b"}]',0,NULL,1798230650.189,1798230650.189,1798230650.189);
INSERT INTO "outbox" VALUES(2,'telegram','-1002000000002','{"channel":"-1002000000002","thread":null,"peer":null,"private":false}','approval:jq0xrzn3ux','shop','telegram:user:5000000003','{"kind":"card","title":"shop asks to run refund","tone":"waiting","summary":null,"arguments":[{"name":"order","value":"17","quoted":true,"link":null},{"name":"amount","value":"20.0","quoted":true,"link":null}],"context":[{"name":"Asked by","value":"ana (telegram:user:5000000003)","quoted":true,"link":null},{"name":"Their words","value":"please tag1x","quoted":true,"link":null},{"name":"In","value":"telegram:-1002000000001","quoted":false,"link":"https://t.me/c/2000000001/4"},{"name":"Why","value":"It has the capability financial.","quoted":false,"link":null},{"name":"Request","value":"jq0xrzn3ux, from the seed shop","quoted":false,"link":null}],"status":"Waiting for shop · 0 of 1 votes · Expires Sat 26 Dec 20:30 UTC","buttons":[{"label":"Approve","value":"approve:jq0xrzn3ux:1","style":"primary"},{"label":"Deny","value":"deny:jq0xrzn3ux:1","style":"danger"},{"label":"Send back","value":"back:jq0xrzn3ux:1","style":"plain"},{"label":"Edit","value":"edit:jq0xrzn3ux:1","style":"plain"}]}',0,1,'sent','t2zwrsr86hefp38t','[{"message":"2","digest":"a29b5206dbf857a4"}]',0,NULL,NULL,1798230650.189,1798230650.189);
INSERT INTO "outbox" VALUES(3,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null,"private":false}','turn:fprbq5eyg39bkm0v:2','shop','telegram:user:5000000003','{"kind":"reply","markdown":"`refund` needs approval from shop. I will answer here after that.","links":null,"unfinished":false,"activity":null,"asked":{"message":"4","user":"5000000003"}}',0,1,'sent','ccv98479z6v5t732','[{"message":"5","digest":"31c4c7ba79bb5897"}]',0,NULL,1798230650.189,1798230650.189,1798230650.189);
CREATE TABLE passages (
	id VARCHAR NOT NULL, 
	collection VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	shelf VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	file VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE pauses (
	seed VARCHAR NOT NULL, 
	paused_by VARCHAR NOT NULL, 
	paused_at FLOAT NOT NULL, 
	PRIMARY KEY (seed)
);
CREATE TABLE posted_messages (
	account VARCHAR NOT NULL, 
	chat VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	turn VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (account, chat, message)
);
CREATE TABLE processes (
	id VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	serves BOOLEAN NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE rapports (
	conversation VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	trend TEXT NOT NULL, 
	skill VARCHAR, 
	complexity VARCHAR, 
	updated_at FLOAT NOT NULL, 
	PRIMARY KEY (conversation, person)
);
CREATE TABLE recent_messages (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	sent_at FLOAT NOT NULL, 
	refused BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE reservations (
	id VARCHAR NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	usd FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE rule_uses (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	rule VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE schedules (
	seed VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	person VARCHAR, 
	conversation VARCHAR, 
	"plan" TEXT NOT NULL, 
	due_at FLOAT, 
	wake_at FLOAT, 
	paused BOOLEAN NOT NULL, 
	failures INTEGER NOT NULL, 
	turn VARCHAR, 
	last_at FLOAT, 
	last_ending VARCHAR, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, name)
);
CREATE TABLE summaries (
	conversation VARCHAR NOT NULL, 
	through INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	speakers TEXT NOT NULL, 
	untrusted BOOLEAN NOT NULL, 
	since FLOAT NOT NULL, 
	PRIMARY KEY (conversation)
);
CREATE TABLE turns (
	id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	owner VARCHAR, 
	epoch INTEGER NOT NULL, 
	interruptions INTEGER NOT NULL, 
	stopping BOOLEAN NOT NULL, 
	waits_on VARCHAR, 
	created_at FLOAT NOT NULL, 
	origin TEXT NOT NULL, 
	turn TEXT NOT NULL, context TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "turns" VALUES('j2anw789xg934nsp','shop telegram:-1002000000001',1,'telegram:user:5000000003','ended',NULL,1,0,0,NULL,1798230650.189,'{"asked":{"message":"2","user":"5000000003"},"link":"https://t.me/c/2000000001/2","untrusted":false,"public":false,"member":false,"quoted":null,"attachments":[],"thread_since":null,"skill_command":null,"run":null,"guardrails":[]}','{"version":1,"id":"j2anw789xg934nsp","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"my cat is called Pickle tag0x","items":[{"message":{"role":"user","content":"[ana] my cat is called Pickle tag0x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false,"speakers":[]},{"message":{"content":"done tag0x","role":"assistant"},"author":null,"untrusted":false,"speakers":[]}],"speakers":[],"suspicious":false,"intent_chain":[],"parked":null}','[["history",0,0,0,false,0.0],["tools",0,0,1,false,0.00004],["discovery",0,0,0,false,0.00001],["instructions",22,0,0,false,0.00003],["situation",118,0,0,false,0.00044]]');
INSERT INTO "turns" VALUES('fprbq5eyg39bkm0v','shop telegram:-1002000000001',2,'telegram:user:5000000003','waiting',NULL,1,0,0,'jq0xrzn3ux',1798230650.189,'{"asked":{"message":"4","user":"5000000003"},"link":"https://t.me/c/2000000001/4","untrusted":false,"public":false,"member":false,"quoted":null,"attachments":[],"thread_since":null,"skill_command":null,"run":null,"guardrails":[]}','{"version":1,"id":"fprbq5eyg39bkm0v","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"please tag1x","items":[{"message":{"role":"user","content":"[ana] please tag1x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false,"speakers":[]},{"message":{"role":"assistant","tool_calls":[{"function":{"name":"refund","arguments":"{\"order\": 17, \"amount\": 20}"},"id":"call_000000000000000000000002","type":"function"}]},"author":null,"untrusted":false,"speakers":[]}],"speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"suspicious":false,"intent_chain":[{"stepId":"316237c6-a3b4-42a2-a7e0-a26c71c58274","timestamp":"2026-12-25T20:30:50.189Z","action":"USER_INPUT","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"05c224cd-f322-485e-971f-8252224f7013","timestamp":"2026-12-25T20:30:50.189Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"patterns","securityFlags":[]}],"parked":{"approval":"jq0xrzn3ux","progress":null}}','[["history",0,2,0,false,0.0],["tools",0,0,1,false,0.00005],["discovery",0,0,0,false,0.00001],["instructions",22,0,0,false,0.00003],["situation",118,0,0,false,0.00009]]');
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	day VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	calls INTEGER NOT NULL, 
	failed_calls INTEGER NOT NULL, 
	unpriced_calls INTEGER NOT NULL, 
	prompt_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	completion_tokens BIGINT NOT NULL, 
	cost_usd FLOAT NOT NULL, 
	turn VARCHAR NOT NULL, 
	finish_reason VARCHAR NOT NULL, 
	started_at FLOAT NOT NULL, 
	seconds FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "usage" VALUES(1,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',1,0,1,45,0,3,0.0,'j2anw789xg934nsp','stop',1798230650.189,0.0);
INSERT INTO "usage" VALUES(2,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',1,0,1,52,0,7,0.0,'fprbq5eyg39bkm0v','tool_calls',1798230650.189,0.0);
CREATE TABLE usage_days (
	id INTEGER NOT NULL, 
	seed VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	day VARCHAR NOT NULL, 
	model VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	calls INTEGER NOT NULL, 
	failed_calls INTEGER NOT NULL, 
	unpriced_calls INTEGER NOT NULL, 
	prompt_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	completion_tokens BIGINT NOT NULL, 
	cost_usd FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "usage_days" VALUES(1,'shop','','telegram:user:5000000003','2026-12-25','openai/fake','chat',2,0,2,97,0,10,0.0);
CREATE TABLE watches (
	seed VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	pace VARCHAR NOT NULL, 
	due_at FLOAT NOT NULL, 
	owner VARCHAR, 
	epoch INTEGER NOT NULL, 
	seen TEXT, 
	etag VARCHAR, 
	modified VARCHAR, 
	digest VARCHAR, 
	polled_at FLOAT, 
	failures INTEGER NOT NULL, 
	error VARCHAR, 
	PRIMARY KEY (seed, "key")
);
CREATE INDEX approvals_by_kind ON approvals (kind, created_at);
CREATE INDEX approvals_by_status ON approvals (status, conversation);
CREATE INDEX approvals_in_order ON approvals (status, created_at, id);
CREATE INDEX ix_approvals_due_at ON approvals (due_at);
CREATE INDEX ix_approvals_subject ON approvals (subject);
CREATE INDEX ix_audit_action ON audit (action);
CREATE INDEX ix_audit_texts_person ON audit_texts (person);
CREATE INDEX ix_calls_approval ON calls (approval);
CREATE INDEX ix_calls_turn ON calls (turn);
CREATE INDEX console_messages_by_chat ON console_messages (chat, id);
CREATE INDEX ix_console_messages_version ON console_messages (version);
CREATE INDEX conversations_by_account ON conversations (account, last_sent_at);
CREATE INDEX grants_by_tool ON grants (conversation, tool);
CREATE INDEX ix_outbox_topic ON outbox (topic);
CREATE INDEX outbox_by_status ON outbox (status, account, chat, draft, id);
CREATE INDEX rule_uses_by_person ON rule_uses (seed, rule, person, at);
CREATE INDEX ix_turns_waits_on ON turns (waits_on);
CREATE INDEX turns_by_status ON turns (status, conversation, position);
CREATE INDEX turns_in_order ON turns (conversation, position);
CREATE INDEX ix_usage_turn ON usage (turn);
CREATE INDEX ix_usage_started_at ON usage (started_at);
CREATE INDEX usage_days_by_spender ON usage_days (day, person, seed);
CREATE INDEX ix_recent_messages_sent_at ON recent_messages (sent_at);
CREATE INDEX ix_adaptations_conversation ON adaptations (conversation);
CREATE INDEX memories_in_order ON memories (collection, position);
CREATE INDEX ix_memories_person ON memories (person);
CREATE INDEX ix_memories_created_at ON memories (created_at);
CREATE INDEX passages_in_order ON passages (collection, position);
CREATE INDEX passages_by_file ON passages (collection, file);
CREATE INDEX ix_schedules_conversation ON schedules (conversation);
CREATE INDEX ix_schedules_person ON schedules (person);
CREATE INDEX ix_schedules_wake_at ON schedules (wake_at);
CREATE INDEX hook_deliveries_in_order ON hook_deliveries (seed, name, at);
CREATE INDEX forged_tools_by_place ON forged_tools (seed, conversation);
CREATE INDEX ix_forged_tools_share ON forged_tools (share);
CREATE INDEX ix_watches_due_at ON watches (due_at);
CREATE INDEX observations_in_order ON observations (seed, at);
CREATE INDEX observations_ended ON observations (outcome, ended_at);
CREATE INDEX ix_observations_person ON observations (person);
CREATE INDEX ix_observations_turn ON observations (turn);
CREATE INDEX ix_audit_about ON audit (about);
CREATE INDEX turns_by_time ON turns (created_at, id);
COMMIT;
