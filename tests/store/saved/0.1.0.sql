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
INSERT INTO "accounts" VALUES('web','u6a9stzrvsbb','connected','',1.79820550467096447943e+09,1.79820550467096447943e+09);
INSERT INTO "accounts" VALUES('telegram','u6a9stzrvsbb','connecting','',1.79820550467096447943e+09,1.79820550467096447943e+09);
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
INSERT INTO "alembic_version" VALUES('0001');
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
INSERT INTO "approvals" VALUES('nx7uzb9dbc','call','pending',1,1,'b2c5983667c31f16128695f93b6b349428636f23e559213c776ef3d9219ac402','shop','shop telegram:-1002000000001','telegram:user:5000000003','refund','{"order":17,"amount":20.0}','{"requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","message":"please tag1x","link":"https://t.me/c/2000000001/4","speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"untrusted":false,"suspicious":false}','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true}','shop',NULL,'[]',NULL,'[]',NULL,NULL,NULL,1.79820550467096447943e+09,1.79829190467096447945e+09,1.79829190467096447945e+09);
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
	signature VARCHAR NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit" VALUES(1,'2026-12-25T13:31:44.670Z','config.changed',NULL,NULL,'{"digest":"6106e8451d6d651b5fe2a2ee8c739c0f83dac0c6599297aa9c78f3317b52567a","seeds":["shop"]}',NULL,'0000000000000000000000000000000000000000000000000000000000000000','15d8139e933e254033cca0be75e76ec7084a6e58bc49995fe2c16ec9e7d7ca4c','b48811053658a7a3ccb0425de61ac242d26013b63804d0de9f2622bffab531f418cf68fbd31eca00895c6a01a01db1ed6258f7ac5df6a81af9ab59a11ec13a0a');
INSERT INTO "audit" VALUES(2,'2026-12-25T13:31:44.670Z','message','shop','telegram:user:5000000003','{"turn":"96p6v3tftfcnkm8w","address":"telegram:-1002000000001"}','7f06f97c33b6709d33037d528b9d97633e4d34024e86e2331ff24a0a81a6be5e','15d8139e933e254033cca0be75e76ec7084a6e58bc49995fe2c16ec9e7d7ca4c','62d994523e90ba5afb26cffb1c7eb152a5bcf1230b5a940ab1ad563455564564','cc39c9ba23d0826f85595e61a247e1f2ecfb40bdef3746581e86a3babf82e6012eb6a7d475f19fb9a509b0169bb92ee8ec20faf25714729250914dc853706904');
INSERT INTO "audit" VALUES(3,'2026-12-25T13:31:44.670Z','answer','shop',NULL,'{"turn":"96p6v3tftfcnkm8w","address":"telegram:-1002000000001"}','678c14e65f701ab03d481a761cfc0f03d2c8534accea55c0d3a0050d71366237','62d994523e90ba5afb26cffb1c7eb152a5bcf1230b5a940ab1ad563455564564','dcf7be6b634b2784e8372fe09df3bedfe3b4ad49fc1156d3751c755995b6077a','9a48631b05e0b1ead177ca400777d8811331e52487f5097f5678e7c1ec5bf0c2ff2607a140ce8ac10b49a72d6ed879a0e82b82161400e820544dc67188cb4d04');
INSERT INTO "audit" VALUES(4,'2026-12-25T13:31:44.670Z','message','shop','telegram:user:5000000003','{"turn":"68tjcwvyebjkmrkt","address":"telegram:-1002000000001"}','b27206c46da33d5ad24da74ba1897da5e10d9fc8906e9bebd12d563d9ce16067','dcf7be6b634b2784e8372fe09df3bedfe3b4ad49fc1156d3751c755995b6077a','24bf21db7b252edadc3b4ab8d96dec84ea70b1ba9c496e7e2d8139af45d41b3b','7c4595f354713826eec9387a717b041275c744ccab3b1f8dabc02251fa3cbebd1ffc35fbce3c56b836e2e6a6a92057abfa54f709983b7adbc6d4f3a6da364405');
INSERT INTO "audit" VALUES(5,'2026-12-25T13:31:44.670Z','verdict','shop','telegram:user:5000000003','{"call":"68tjcwvyebjkmrkt-0","tool":"refund","tier":3,"reasons":["It has the capability financial."]}','ea4d7b9505734facb4d74cae64a7cff408fcb58c96d1fd02bca2999c17c83a21','24bf21db7b252edadc3b4ab8d96dec84ea70b1ba9c496e7e2d8139af45d41b3b','6f760b45432f9da362abcde0ca195f54f8216c4197dc4785f79eb3d28b42d4a8','b69ad565d528cef57ca4f2f1af146ee9809ee24c52f3a2aa3bb2c08433b892e3993b6e88da88bf7214b13c992b25a6fe594257e4b9b2adb981a73a155f8bc200');
INSERT INTO "audit" VALUES(6,'2026-12-25T13:31:44.670Z','approval.opened','shop','telegram:user:5000000003','{"approval":"nx7uzb9dbc","revision":1,"tool":"refund","kind":"call","reviewers":"shop"}','21102490c690aa989b2ed2eda006ddb9c8133acbf07fe62f19a7042c40c9204c','6f760b45432f9da362abcde0ca195f54f8216c4197dc4785f79eb3d28b42d4a8','d82c5138aef4a1f44377ec14b62e37b4174b6b6963b50a1c55cea4f78358fa6b','65a612bef45faea6df323a7f7b2bdc823f9ac5f867add4d1ccfb6ac9664e2b7e840fb1446e79ee1f9cfd29113348c394ff999fbb8bb1f57a1cb3f67af5c2f506');
CREATE TABLE audit_texts (
	seq INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	salt VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_texts" VALUES(2,'telegram:user:5000000003','aeb0aaf9af9711521b91a2c41abe90d9','my cat is called Pickle tag0x');
INSERT INTO "audit_texts" VALUES(3,'telegram:user:5000000003','c91aa36f3be10651c082837a07fd8ad8','{"outputId":"93c06243-da70-41fc-8087-f976223dca1f","seedId":"shop","timestamp":"2026-12-25T13:31:44.670Z","content":"done tag0x","intentChain":[{"stepId":"96507dc6-d7c6-4446-ae66-3c94b48f0022","timestamp":"2026-12-25T13:31:44.670Z","action":"USER_INPUT","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"d4cd000c-1a39-4594-aaa2-96e33e2e1883","timestamp":"2026-12-25T13:31:44.670Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"patterns","securityFlags":[]},{"stepId":"298bcccc-7f0f-44b9-866a-2b36a1257f6e","timestamp":"2026-12-25T13:31:44.670Z","action":"FINAL_OUTPUT","inputHash":"","outputHash":"f6044ecb556e99477bcffe839d73da5589d05c0e9f5c4a9dc42a16a6d521c961","modelUsed":"openai/fake","securityFlags":[]}],"signature":"8917b5d335ebbc4529172dec44bff4c797bb1e747bee8cb97b37d46ff6fb54c8","verificationHash":"ac31e2fa95d2b7157cf7ba0c7b3ab581f9dd9636a89196d4d0744ae518af903e"}');
INSERT INTO "audit_texts" VALUES(4,'telegram:user:5000000003','d2bed1055ee397ccee3f367be730c264','please tag1x');
INSERT INTO "audit_texts" VALUES(5,'telegram:user:5000000003','dbdc18e23c0d8bbaefcde5326018aa20','{"order": 17, "amount": 20.0}');
INSERT INTO "audit_texts" VALUES(6,'telegram:user:5000000003','0da16d8c9584271993d01dbe93d34968','{"order": 17, "amount": 20.0}');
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
INSERT INTO "calls" VALUES('68tjcwvyebjkmrkt-0','68tjcwvyebjkmrkt','telegram:user:5000000003','refund','{"order":17,"amount":20.0}',3,'shop','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true}','nx7uzb9dbc',NULL,NULL);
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
INSERT INTO "conversations" VALUES('shop telegram:-1002000000001','shop','telegram','{"channel":"-1002000000001","thread":null,"peer":null}',2,0,0,1798205526.0,1798205528.0);
CREATE TABLE flags (
	seed VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	flagged_by VARCHAR NOT NULL, 
	flagged_at FLOAT NOT NULL, 
	PRIMARY KEY (seed, tool)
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
CREATE TABLE inbox (
	"key" VARCHAR NOT NULL, 
	received_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "inbox" VALUES('telegram -1002000000001 2 1798205526',1.79820550467096447943e+09);
INSERT INTO "inbox" VALUES('telegram -1002000000001 4 1798205528',1.79820550467096447943e+09);
CREATE TABLE notes (
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "notes" VALUES('audit:public_key','6f5b34058158191e3d0c83eb6a32e4663fd582db91c78dba41270adc4c4ef75f');
INSERT INTO "notes" VALUES('config digest','6106e8451d6d651b5fe2a2ee8c739c0f83dac0c6599297aa9c78f3317b52567a');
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
INSERT INTO "outbox" VALUES(1,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:96p6v3tftfcnkm8w:1','shop','telegram:user:5000000003','{"kind":"reply","markdown":"done tag0x","links":null,"unfinished":false,"activity":null,"asked":{"message":"2","user":"5000000003"}}',0,1,'sent','2qty3cvkyuvkks3a','[{"message":"3","digest":"20959853b4b3661b"}]',0,NULL,1.79820550467096447943e+09,1.79820550467096447943e+09,1.79820550467096447943e+09);
INSERT INTO "outbox" VALUES(2,'telegram','-1002000000002','{"channel":"-1002000000002","thread":null,"peer":null}','approval:nx7uzb9dbc','shop','telegram:user:5000000003','{"kind":"card","title":"shop asks to run refund","tone":"waiting","summary":null,"arguments":[{"name":"order","value":"17","quoted":true,"link":null},{"name":"amount","value":"20.0","quoted":true,"link":null}],"context":[{"name":"Asked by","value":"ana (telegram:user:5000000003)","quoted":true,"link":null},{"name":"Their words","value":"please tag1x","quoted":true,"link":null},{"name":"In","value":"telegram:-1002000000001","quoted":false,"link":"https://t.me/c/2000000001/4"},{"name":"Why","value":"It has the capability financial.","quoted":false,"link":null},{"name":"Request","value":"nx7uzb9dbc, from the seed shop","quoted":false,"link":null}],"status":"Waiting for shop · 0 of 1 votes · Expires Sat 26 Dec 13:31 UTC","buttons":[{"label":"Approve","value":"approve:nx7uzb9dbc:1","style":"primary"},{"label":"Deny","value":"deny:nx7uzb9dbc:1","style":"danger"},{"label":"Send back","value":"back:nx7uzb9dbc:1","style":"plain"},{"label":"Edit","value":"edit:nx7uzb9dbc:1","style":"plain"}]}',0,1,'sent','vhyga56nb6fsrddq','[{"message":"2","digest":"0a23242c4bbeec7b"}]',0,NULL,NULL,1.79820550467096447943e+09,1.79820550467096447943e+09);
INSERT INTO "outbox" VALUES(3,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:68tjcwvyebjkmrkt:2','shop','telegram:user:5000000003','{"kind":"reply","markdown":"`refund` needs approval from shop. I will answer here after that.","links":null,"unfinished":false,"activity":null,"asked":{"message":"4","user":"5000000003"}}',0,1,'sent','pgrx74dzqugdz7rx','[{"message":"5","digest":"31c4c7ba79bb5897"}]',0,NULL,1.79820550467096447943e+09,1.79820550467096447943e+09,1.79820550467096447943e+09);
CREATE TABLE processes (
	id VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	serves BOOLEAN NOT NULL, 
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
	turn TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "turns" VALUES('96p6v3tftfcnkm8w','shop telegram:-1002000000001',1,'telegram:user:5000000003','ended',NULL,1,0,0,NULL,1.79820550467096447943e+09,'{"asked":{"message":"2","user":"5000000003"},"link":"https://t.me/c/2000000001/2","untrusted":false,"public":false,"quoted":null,"attachments":[],"thread_since":null}','{"version":1,"id":"96p6v3tftfcnkm8w","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"my cat is called Pickle tag0x","items":[{"message":{"role":"user","content":"[ana] my cat is called Pickle tag0x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false},{"message":{"content":"done tag0x","role":"assistant"},"author":null,"untrusted":false}],"speakers":[],"suspicious":false,"intent_chain":[],"parked":null}');
INSERT INTO "turns" VALUES('68tjcwvyebjkmrkt','shop telegram:-1002000000001',2,'telegram:user:5000000003','waiting',NULL,1,0,0,'nx7uzb9dbc',1.79820550467096447943e+09,'{"asked":{"message":"4","user":"5000000003"},"link":"https://t.me/c/2000000001/4","untrusted":false,"public":false,"quoted":null,"attachments":[],"thread_since":null}','{"version":1,"id":"68tjcwvyebjkmrkt","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"please tag1x","items":[{"message":{"role":"user","content":"[ana] please tag1x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false},{"message":{"role":"assistant","tool_calls":[{"function":{"name":"refund","arguments":"{\"order\": 17, \"amount\": 20}"},"id":"call_000000000000000000000002","type":"function"}]},"author":null,"untrusted":false}],"speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"suspicious":false,"intent_chain":[{"stepId":"40eb237e-cd97-4670-bcbd-9675b9634663","timestamp":"2026-12-25T13:31:44.670Z","action":"USER_INPUT","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"dd4b253c-c66a-4572-9360-c95baf20b62e","timestamp":"2026-12-25T13:31:44.670Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"patterns","securityFlags":[]}],"parked":{"approval":"nx7uzb9dbc","progress":null}}');
CREATE INDEX approvals_by_kind ON approvals (kind, created_at);
CREATE INDEX approvals_by_status ON approvals (status, conversation);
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
COMMIT;
