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
INSERT INTO "accounts" VALUES('web','53jbtxkqnuur','connected','',1.79820666434004068374e+09,1.79820666434004068374e+09);
INSERT INTO "accounts" VALUES('telegram','53jbtxkqnuur','connecting','',1.79820666434004068374e+09,1.79820666434004068374e+09);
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
INSERT INTO "approvals" VALUES('6qb55eyc39','call','pending',1,1,'b2c5983667c31f16128695f93b6b349428636f23e559213c776ef3d9219ac402','shop','shop telegram:-1002000000001','telegram:user:5000000003','refund','{"order":17,"amount":20.0}','{"requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","message":"please tag1x","link":"https://t.me/c/2000000001/4","speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"untrusted":false,"suspicious":false}','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true}','shop',NULL,'[]',NULL,'[]',NULL,NULL,NULL,1.79820666434004068374e+09,1.79829306434004068376e+09,1.79829306434004068376e+09);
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
INSERT INTO "audit" VALUES(1,'2026-12-25T13:51:04.340Z','config.changed',NULL,NULL,'{"digest":"9d93b2978f3655c1841e69a2eb29c029d4a2e8373bae2e12d8eee839cc9b3420","seeds":["shop"]}',NULL,'0000000000000000000000000000000000000000000000000000000000000000','6acc4b68b46eba8b9c700945c76c0f4978236511e72c1ed7ae148ddae7253d0d','b9ced6ff605a1ebaa955782bdf2fd24bc77cff83eaf145be300ac202c841682af11abecd168911491c456796da21705d826772a52bb8a9e7493a4acbbb2dfb08');
INSERT INTO "audit" VALUES(2,'2026-12-25T13:51:04.340Z','message','shop','telegram:user:5000000003','{"turn":"5bkpd7j32fd9xdc8","address":"telegram:-1002000000001"}','624e4a3aa7d1d5f5eacbf24435792afee7b3299318d9e4e4f3f15efcb2dde446','6acc4b68b46eba8b9c700945c76c0f4978236511e72c1ed7ae148ddae7253d0d','31b4faeb1124c25accae312c63ec0ffb6f4f6d8ccb39940824fa8d0ed34bcec8','fb89f06ede1afdc0d1b5831fb0e5903bc1cefd153161158fb2f96ec3399741137fa7a8f150a5d593df0777be6a412152ee106ab06fb48ab4fcf1261a3cbde407');
INSERT INTO "audit" VALUES(3,'2026-12-25T13:51:04.340Z','answer','shop',NULL,'{"turn":"5bkpd7j32fd9xdc8","address":"telegram:-1002000000001"}','0b1eef13501bf9e28fd35aff932cc419b42445d8f256fe52c9a8c0321a90721e','31b4faeb1124c25accae312c63ec0ffb6f4f6d8ccb39940824fa8d0ed34bcec8','46fe76bfa5564032d38244e514e2f9ed262a5ef1e87b88d198f0ef9c72d540e3','a950a205240213df315a1efcdac9e50918ed2e29efd44f477a1edd277cea81f4c85fa5c7a002a906c0d1a57c0c2ba642e5e6f703e33574838c2bc6da50e7c804');
INSERT INTO "audit" VALUES(4,'2026-12-25T13:51:04.340Z','message','shop','telegram:user:5000000003','{"turn":"ksjhvuqezbnanbg8","address":"telegram:-1002000000001"}','6f83110198152281397fdf872a43ba593af399095a291fdb622d10364f64362b','46fe76bfa5564032d38244e514e2f9ed262a5ef1e87b88d198f0ef9c72d540e3','d09218c3bdc3ddfc0086bbda8ccd5b2c7a916db1a892ec23f2fa1590101a6fa1','04ecfcfd0c8f17fb7d0f9079d902b3de9b8e80b6fe2a334430aa56810917fe270a31fef26de2c8de2d3e304b9095350d820d9d8482b913563cb2eac85fa4b907');
INSERT INTO "audit" VALUES(5,'2026-12-25T13:51:04.340Z','verdict','shop','telegram:user:5000000003','{"call":"ksjhvuqezbnanbg8-0","tool":"refund","tier":3,"reasons":["It has the capability financial."]}','775520010024318b23fc4cccf0319817c78ecf939d6e3deb00c227ac458b8471','d09218c3bdc3ddfc0086bbda8ccd5b2c7a916db1a892ec23f2fa1590101a6fa1','5c6bf59af387c46b0d6f4eb3258cbe82dfdc455df0b25ec9b16673f0d0e604a4','ffb5f9fb0665b03697cc0f647545008677a5254a86b96d5122436c9908019ebb345ff82ba67299cbbad94660984d213e2c28e4fb62569fef8a324da49522850d');
INSERT INTO "audit" VALUES(6,'2026-12-25T13:51:04.340Z','approval.opened','shop','telegram:user:5000000003','{"approval":"6qb55eyc39","revision":1,"tool":"refund","kind":"call","reviewers":"shop"}','0ec5fe4fdfe33af9c929cfc40a23d90c1f3bfb8245ba39407f8b6ae7a967ac06','5c6bf59af387c46b0d6f4eb3258cbe82dfdc455df0b25ec9b16673f0d0e604a4','5b540f35478cae88fd3bf05ea3ce2078b3e728d3575b833217e58ba230de02ff','87c352aae6a42a7d8d23188948afff73d8c45c4f5b0f01c302cae5ffb98e14448c05f17ce529ac9d26826564a7c07a4efedba280841c400af3bd856b67e6760d');
CREATE TABLE audit_texts (
	seq INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	salt VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_texts" VALUES(2,'telegram:user:5000000003','2ea6ce3bbfbb25c08e8d20da6962603c','my cat is called Pickle tag0x');
INSERT INTO "audit_texts" VALUES(3,'telegram:user:5000000003','e6717ba50ac410466d66fa0140194afc','{"outputId":"4efbe914-05fd-46e2-9533-a8d3c1532665","seedId":"shop","timestamp":"2026-12-25T13:51:04.340Z","content":"done tag0x","intentChain":[{"stepId":"ca57cd22-0e7c-4a22-8125-1ec795244370","timestamp":"2026-12-25T13:51:04.340Z","action":"USER_INPUT","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"b9e22928-0b1a-4cca-a443-02428bfee960","timestamp":"2026-12-25T13:51:04.340Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"6eb1e35797ee786d0147f0d80266033f9be8a42c457059bb233096e519ef82f1","outputHash":"","modelUsed":"patterns","securityFlags":[]},{"stepId":"381e1e80-e215-4af8-a84b-5cc3897991fe","timestamp":"2026-12-25T13:51:04.340Z","action":"FINAL_OUTPUT","inputHash":"","outputHash":"f6044ecb556e99477bcffe839d73da5589d05c0e9f5c4a9dc42a16a6d521c961","modelUsed":"openai/fake","securityFlags":[]}],"signature":"8cd870591b46e0064597c51777ccc8bd82267e7363dbb4db11f9e6d0e96a3c1a","verificationHash":"8a2c732fe273a8ca93f300296eef5bb37a79b33d83e47a8cc3ebd2f875d883ce"}');
INSERT INTO "audit_texts" VALUES(4,'telegram:user:5000000003','e14ab5ca16166cbd1279fe2cd1a6fbfa','please tag1x');
INSERT INTO "audit_texts" VALUES(5,'telegram:user:5000000003','1d86b9cdafb99cbea2dd9cf9694eb9a4','{"order": 17, "amount": 20.0}');
INSERT INTO "audit_texts" VALUES(6,'telegram:user:5000000003','0a3944c36db0cc4cd9f78a174530738d','{"order": 17, "amount": 20.0}');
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
INSERT INTO "calls" VALUES('ksjhvuqezbnanbg8-0','ksjhvuqezbnanbg8','telegram:user:5000000003','refund','{"order":17,"amount":20.0}',3,'shop','{"reasons":["It has the capability financial."],"preview":null,"destructive":false,"definition":"a7abbdbd8ddd2c3efd5e4aa67c028f13a1686018e8c7d18d558bfde3b1d1a28a","rule":"default","quorum":1,"grantable":true}','6qb55eyc39',NULL,NULL);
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
INSERT INTO "conversations" VALUES('shop telegram:-1002000000001','shop','telegram','{"channel":"-1002000000001","thread":null,"peer":null}',2,0,0,1798206694.0,1798206698.0);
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
INSERT INTO "inbox" VALUES('telegram -1002000000001 2 1798206694',1.79820666434004068374e+09);
INSERT INTO "inbox" VALUES('telegram -1002000000001 4 1798206698',1.79820666434004068374e+09);
CREATE TABLE notes (
	"key" VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "notes" VALUES('audit:public_key','6f5b34058158191e3d0c83eb6a32e4663fd582db91c78dba41270adc4c4ef75f');
INSERT INTO "notes" VALUES('config digest','9d93b2978f3655c1841e69a2eb29c029d4a2e8373bae2e12d8eee839cc9b3420');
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
INSERT INTO "outbox" VALUES(1,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:5bkpd7j32fd9xdc8:1','shop','telegram:user:5000000003','{"kind":"reply","markdown":"done tag0x","links":null,"unfinished":false,"activity":null,"asked":{"message":"2","user":"5000000003"}}',0,1,'sent','jkpcarepvemrysq4','[{"message":"3","digest":"20959853b4b3661b"}]',0,NULL,1.79820666434004068374e+09,1.79820666434004068374e+09,1.79820666434004068374e+09);
INSERT INTO "outbox" VALUES(2,'telegram','-1002000000002','{"channel":"-1002000000002","thread":null,"peer":null}','approval:6qb55eyc39','shop','telegram:user:5000000003','{"kind":"card","title":"shop asks to run refund","tone":"waiting","summary":null,"arguments":[{"name":"order","value":"17","quoted":true,"link":null},{"name":"amount","value":"20.0","quoted":true,"link":null}],"context":[{"name":"Asked by","value":"ana (telegram:user:5000000003)","quoted":true,"link":null},{"name":"Their words","value":"please tag1x","quoted":true,"link":null},{"name":"In","value":"telegram:-1002000000001","quoted":false,"link":"https://t.me/c/2000000001/4"},{"name":"Why","value":"It has the capability financial.","quoted":false,"link":null},{"name":"Request","value":"6qb55eyc39, from the seed shop","quoted":false,"link":null}],"status":"Waiting for shop · 0 of 1 votes · Expires Sat 26 Dec 13:51 UTC","buttons":[{"label":"Approve","value":"approve:6qb55eyc39:1","style":"primary"},{"label":"Deny","value":"deny:6qb55eyc39:1","style":"danger"},{"label":"Send back","value":"back:6qb55eyc39:1","style":"plain"},{"label":"Edit","value":"edit:6qb55eyc39:1","style":"plain"}]}',0,1,'sent','jv42frgkav6z4h7k','[{"message":"2","digest":"cb1681689e78a839"}]',0,NULL,NULL,1.79820666434004068374e+09,1.79820666434004068374e+09);
INSERT INTO "outbox" VALUES(3,'telegram','-1002000000001','{"channel":"-1002000000001","thread":null,"peer":null}','turn:ksjhvuqezbnanbg8:2','shop','telegram:user:5000000003','{"kind":"reply","markdown":"`refund` needs approval from shop. I will answer here after that.","links":null,"unfinished":false,"activity":null,"asked":{"message":"4","user":"5000000003"}}',0,1,'sent','5avrend5q93xvetr','[{"message":"5","digest":"31c4c7ba79bb5897"}]',0,NULL,1.79820666434004068374e+09,1.79820666434004068374e+09,1.79820666434004068374e+09);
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
INSERT INTO "turns" VALUES('5bkpd7j32fd9xdc8','shop telegram:-1002000000001',1,'telegram:user:5000000003','ended',NULL,1,0,0,NULL,1.79820666434004068374e+09,'{"asked":{"message":"2","user":"5000000003"},"link":"https://t.me/c/2000000001/2","untrusted":false,"public":false,"quoted":null,"attachments":[],"thread_since":null}','{"version":1,"id":"5bkpd7j32fd9xdc8","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"my cat is called Pickle tag0x","items":[{"message":{"role":"user","content":"[ana] my cat is called Pickle tag0x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false},{"message":{"content":"done tag0x","role":"assistant"},"author":null,"untrusted":false}],"speakers":[],"suspicious":false,"intent_chain":[],"parked":null}');
INSERT INTO "turns" VALUES('ksjhvuqezbnanbg8','shop telegram:-1002000000001',2,'telegram:user:5000000003','waiting',NULL,1,0,0,'6qb55eyc39',1.79820666434004068374e+09,'{"asked":{"message":"4","user":"5000000003"},"link":"https://t.me/c/2000000001/4","untrusted":false,"public":false,"quoted":null,"attachments":[],"thread_since":null}','{"version":1,"id":"ksjhvuqezbnanbg8","seed":"shop","requester":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"address":"telegram:-1002000000001","request":"please tag1x","items":[{"message":{"role":"user","content":"[ana] please tag1x"},"author":{"id":"telegram:user:5000000003","name":"ana","roles":[]},"untrusted":false},{"message":{"role":"assistant","tool_calls":[{"function":{"name":"refund","arguments":"{\"order\": 17, \"amount\": 20}"},"id":"call_000000000000000000000002","type":"function"}]},"author":null,"untrusted":false}],"speakers":[{"id":"telegram:user:5000000003","name":"ana","roles":[]}],"suspicious":false,"intent_chain":[{"stepId":"9b0192c4-4aaa-4728-b2fe-b8c54fda79e3","timestamp":"2026-12-25T13:51:04.340Z","action":"USER_INPUT","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"","securityFlags":[]},{"stepId":"5484a996-25a9-4b80-8084-2c17d679f263","timestamp":"2026-12-25T13:51:04.340Z","action":"PRE_LLM_CLASSIFICATION","inputHash":"2846f9c68eb4ae788634fc04b079815ed0b24415be60d49e767e8e3e197dc555","outputHash":"","modelUsed":"patterns","securityFlags":[]}],"parked":{"approval":"6qb55eyc39","progress":null}}');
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
COMMIT;
